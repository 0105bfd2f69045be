"""The decision alone: the smallest tree that gives it, and the fewest short rules."""
