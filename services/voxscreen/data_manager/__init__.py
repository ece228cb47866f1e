"""Patients, recordings, assessments and reviews."""
