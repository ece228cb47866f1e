"""Identities, tokens, pairing, limits and the web pages: the only public port."""
