"""How a model is doing on a clinic's own patients."""
