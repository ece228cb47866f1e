"""Undoing what a home or a phone did to a recording. A clean one is left exactly as it is."""
