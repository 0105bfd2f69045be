"""A fitted model: its features, questions, policy and routing."""
