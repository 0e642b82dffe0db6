"""The link repository: refresh, filter, extraction and revisits."""
