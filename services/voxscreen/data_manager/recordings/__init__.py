"""The stored audio: playing it, and deleting it."""
