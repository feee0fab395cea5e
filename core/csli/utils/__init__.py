"""Errors, files, progress and serialization. Nothing here knows of masks or pictures."""
