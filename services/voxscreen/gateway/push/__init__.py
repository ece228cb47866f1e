"""A phone's subscription to alerts."""
