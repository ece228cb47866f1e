"""When each patient is to record, and who is late."""
