"""Metrics, reports and drift."""
