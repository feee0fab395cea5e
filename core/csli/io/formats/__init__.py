"""Reading and writing other tools' annotations."""
