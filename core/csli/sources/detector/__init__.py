"""Everyday classes: SAM aimed by a detector's boxes, and by what a class map sees besides."""
