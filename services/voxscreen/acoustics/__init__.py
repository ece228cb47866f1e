"""Arrays in, numbers out. Knows no server, database or model."""
