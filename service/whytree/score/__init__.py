"""Applicants in, answers out: reading from `data` joined to `decide`."""
