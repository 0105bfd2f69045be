"""Arrays in, tree out."""
