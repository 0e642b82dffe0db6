"""Seeds: how people write them, and how they enter the link repository."""
