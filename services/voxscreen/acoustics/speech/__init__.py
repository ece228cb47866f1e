"""Read speech and the longest phonation: finding them, checking them and measuring them."""
