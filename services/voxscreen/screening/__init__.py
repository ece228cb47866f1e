"""What scoring needs, and no more: the model, scoring, fusion and analysis."""
