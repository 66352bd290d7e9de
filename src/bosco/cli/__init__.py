"""The `bosco` command. It stands on the public API alone."""
