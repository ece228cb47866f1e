"""Reading and reviewing an assessment."""
