"""Lexicons, page pairing, alignment and cleaning. No database, no network."""
