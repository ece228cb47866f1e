"""What the models see of a recording."""
