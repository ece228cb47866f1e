"""What the HTTP services do alike."""
