"""Annotation formats, one module each, over one in-memory data set."""
