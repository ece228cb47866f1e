"""The clinic's rules and rows, which every service shares. Nothing here knows HTTP."""
