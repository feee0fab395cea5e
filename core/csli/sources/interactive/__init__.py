"""Outlines from clicks, boxes and strokes."""
