"""What a clinician finds for themselves: diagnoses, an examination, and ratings."""
