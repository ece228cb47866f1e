"""Fits and measures the networks that recognise an "ah", clipping and talk over a vowel."""
