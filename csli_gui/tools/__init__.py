"""The correction tools. Each turns the pointer's movements into one edit."""
