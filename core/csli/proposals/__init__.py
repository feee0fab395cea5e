"""Sources of overlapping segments."""
