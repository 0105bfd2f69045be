"""Whole jobs that join the other packages. Only these call storage."""
