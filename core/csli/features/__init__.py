"""What is measured on patches and pooled on segments."""
