"""The exact split search and the one grower."""
