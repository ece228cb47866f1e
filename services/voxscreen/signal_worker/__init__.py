"""Turns recordings into features and measures."""
