"""Languages and scripts: identification, sentences and words. No database, no network."""
