"""The operator's commands, which act on a deployment's database and keys directly."""
