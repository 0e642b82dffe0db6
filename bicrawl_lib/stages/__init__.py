"""The round, one module per stage."""
