"""From the bytes of a page or a file to its blocks of text. No database, no network."""
