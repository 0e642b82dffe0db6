"""Which sentences translate each other, and how surely. No database, no network."""
