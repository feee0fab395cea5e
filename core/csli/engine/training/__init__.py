"""From annotated pictures to models."""
