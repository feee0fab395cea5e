"""Classes that were learned from a user's pictures: learned maps, their cuts, SAM, one scorer."""
