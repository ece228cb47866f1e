"""Models, fusion, training and evaluation."""
