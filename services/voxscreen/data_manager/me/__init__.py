"""What a patient's device may see. Never a score."""
