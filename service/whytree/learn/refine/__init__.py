"""What is done to a grown tree: pruning, directions, thresholds and estimates."""
