"""The list of what has changed, for service clients."""
