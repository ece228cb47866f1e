"""The commands about recordings and models, which need no server."""
