"""A user's own files join a home, and are paired, mined and exported as a site's pages are."""
