"""What each route does, with no word of HTTP."""
