"""What works on a user's own files, without a home."""
