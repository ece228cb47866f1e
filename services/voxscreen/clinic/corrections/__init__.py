"""Mending mistakes: withdrawing, moving and redating an assessment, and merging two patients."""
