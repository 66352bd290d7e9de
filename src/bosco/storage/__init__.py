"""The `.bosco` file, as docs/file-format.md describes it."""
