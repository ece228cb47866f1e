"""Queues, and the workers that empty them."""
