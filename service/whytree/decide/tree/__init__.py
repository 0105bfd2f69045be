"""The reasons and the recourse of a single tree."""
