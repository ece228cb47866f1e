"""What the clinic offers to other systems, such as a health record."""
