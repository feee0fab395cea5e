"""Whole jobs, over a project or a data set."""
