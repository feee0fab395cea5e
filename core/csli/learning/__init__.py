"""What is learned from annotated pictures, and the file that holds it."""
