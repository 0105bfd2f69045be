"""HTTP: routes, wire formats, keys and limits."""
