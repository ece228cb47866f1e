"""Users' accounts, as an admin or the operator manages them."""
