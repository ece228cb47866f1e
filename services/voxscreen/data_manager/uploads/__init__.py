"""Taking recordings in."""
