"""A patient's results over time."""
