"""Finding the vowel, and the measures that a clinician reads."""
