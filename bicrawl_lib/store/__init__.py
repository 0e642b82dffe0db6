"""The database, and each table's queries."""
