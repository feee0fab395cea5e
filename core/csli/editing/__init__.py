"""What the correction tools compute."""
