"""AVQI and ABI, the two indices that clinics compute from a vowel and read speech together."""
