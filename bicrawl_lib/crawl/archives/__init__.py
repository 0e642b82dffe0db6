"""Pages that need no request: those of web archives, and those that the home has stored."""
