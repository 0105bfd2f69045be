"""What a model may not learn from: protected attributes, ids, dates and leaks."""
