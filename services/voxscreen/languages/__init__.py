"""Every word that a patient reads. A language is one file here, named by its tag: `de.toml`."""
