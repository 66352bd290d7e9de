"""Which columns matter: to one prediction, and to the model."""
