"""Typing: from a column of cells to a feature and its values."""
