"""What users take away: exports, reports and review."""
