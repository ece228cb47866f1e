"""Fixed models on a clinic's own labelled recordings: measured, compared and recalibrated."""
