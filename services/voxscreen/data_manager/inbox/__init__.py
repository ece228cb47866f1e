"""A clinician's inbox."""
