"""The first layers of a pretrained speech encoder, and its weights."""
