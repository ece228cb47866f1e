"""What people are told by mail and webhook, and how that is going."""
