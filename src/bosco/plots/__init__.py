"""Pictures, in Matplotlib. Each function takes `ax=` and returns the axes."""
