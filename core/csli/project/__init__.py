"""A folder's annotations, the edits to them and their history."""
