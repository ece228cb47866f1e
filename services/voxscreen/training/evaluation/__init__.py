"""Measures a model's accuracy on speakers it has not seen, and repeats the papers' experiments."""
