"""One printable page about a model, for a committee or a validator."""
