"""The clinic's webhooks."""
