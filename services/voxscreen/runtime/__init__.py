"""Plumbing that knows no patient."""
