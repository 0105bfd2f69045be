"""`method=scorecard`: one small tree for each feature, whose points add up. See docs/methods.md."""
