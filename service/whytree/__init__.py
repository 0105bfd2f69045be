"""Small decision trees for lending: a decision, its exact path and its principal reasons."""
