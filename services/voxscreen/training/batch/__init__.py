"""Many recordings screened in one go, and their table."""
