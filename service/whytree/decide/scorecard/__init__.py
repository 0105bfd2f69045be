"""The reasons and the recourse of a scorecard."""
