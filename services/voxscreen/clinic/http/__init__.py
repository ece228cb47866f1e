"""Where the clinic meets HTTP, for the gateway and the data manager alike."""
