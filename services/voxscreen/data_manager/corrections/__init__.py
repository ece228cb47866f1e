"""Mending mistakes in assessments and patients."""
