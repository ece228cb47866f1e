"""Whether a patient's voice has changed, and telling the care team when it is for the worse."""
