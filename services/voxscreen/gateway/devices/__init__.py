"""Devices, and their pairing with a patient."""
