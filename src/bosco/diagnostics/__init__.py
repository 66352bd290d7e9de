"""Whether a model overfits: its error by depth and by number of trees, and its bias and variance."""
