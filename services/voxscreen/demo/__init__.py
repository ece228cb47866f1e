"""A synthetic clinic, made through the public API and the real model."""
