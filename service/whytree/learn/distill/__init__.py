"""`method=auto`: a boosted teacher, and the small tree that learns from it."""
