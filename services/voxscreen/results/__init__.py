"""The report, its measures, and how each is worded and rounded."""
