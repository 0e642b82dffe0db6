"""From bytes to blocks, languages, sentences and words. No database, no network."""
