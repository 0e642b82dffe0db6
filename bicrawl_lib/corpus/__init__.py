"""The corpus: mining into it, the lexicon that it teaches, and people's search, review and edits."""
