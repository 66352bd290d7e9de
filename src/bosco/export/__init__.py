"""A fitted model in other systems' terms. Each export equals `predict`, or refuses and says why."""
