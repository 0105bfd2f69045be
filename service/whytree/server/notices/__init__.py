"""Adverse-action notices."""
