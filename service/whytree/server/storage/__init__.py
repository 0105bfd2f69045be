"""Model files and the database."""
