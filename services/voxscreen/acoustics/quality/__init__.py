"""Whether a recording can be judged, and what is in it."""
