"""bicrawl: from seed URLs to a corpus of sentence pairs."""
