"""A watershed of a learned distance map, for small and dense objects."""
