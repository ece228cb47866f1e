"""How the deployment is doing, for an admin. Nothing here is clinical."""
