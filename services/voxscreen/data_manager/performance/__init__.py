"""How a model is doing on the caller's own patients."""
