"""Getting data out: the printed report, FHIR, CSV, a training set and a patient's whole record."""
