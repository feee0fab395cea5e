"""Drawing a picture and what lies over it."""
