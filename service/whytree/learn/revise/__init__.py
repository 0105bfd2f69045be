"""A new model from an old one: another policy, other wording, or an edited tree."""
