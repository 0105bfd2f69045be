"""Bytes in, typed columns out."""
