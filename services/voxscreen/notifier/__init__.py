"""Tells clinicians of decisions, and patients of reviews."""
