"""What the services share: settings, tables, the object store, jobs and logging."""
