"""A model written as JSON and in other languages."""
