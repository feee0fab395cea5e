"""How good a project's model and labels are."""
