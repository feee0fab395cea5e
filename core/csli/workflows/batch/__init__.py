"""Segmenting many pictures: here, on several cores, or on a cluster."""
