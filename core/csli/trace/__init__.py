"""Reading a run: its tables, its errors and its reasons."""
