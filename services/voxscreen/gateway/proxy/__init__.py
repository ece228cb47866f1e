"""The gateway's side of the data manager."""
