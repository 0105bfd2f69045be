"""Finished models, tried on tables: evaluations, comparisons, group rates and the document."""
