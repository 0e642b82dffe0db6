"""Which sentence pairs are fit for a corpus, and the masking of personal data."""
