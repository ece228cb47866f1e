"""Lists of labelled recordings, as people keep them."""
