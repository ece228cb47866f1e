"""The EGG machine's uploader. It speaks only the public API, and runs on the machine beside the patient."""
