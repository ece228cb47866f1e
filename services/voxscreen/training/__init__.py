"""Fitting a model on labelled recordings, and measuring it."""
