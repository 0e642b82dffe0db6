"""A response becomes a stored page and its links."""
