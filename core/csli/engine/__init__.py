"""The pipeline from a picture to objects."""
