"""Pretrained classes: SAM aimed by a class map, and an overlap regressor shared among them."""
