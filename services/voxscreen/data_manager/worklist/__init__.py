"""A clinician's assessments, unreviewed and most worrying first."""
