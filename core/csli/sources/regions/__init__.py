"""Reverse image segmentation: good regions for any picture. See docs/regions.md."""
