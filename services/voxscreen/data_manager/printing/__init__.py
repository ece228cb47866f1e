"""Setting a PDF: what the screening report and the progress report share."""
