"""Turns features into channel scores and a fused decision."""
