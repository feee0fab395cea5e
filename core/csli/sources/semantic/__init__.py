"""SAM aimed by a class map, with a learned overlap regressor."""
