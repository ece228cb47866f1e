"""Files to samples and back, and the preparation of samples for analysis."""
