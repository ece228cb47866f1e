"""What a patient is asked, and which assessment and date an upload gets."""
