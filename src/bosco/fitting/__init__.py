"""From an estimator's parameters and the user's data to grown trees: weights, draws of rows and folds."""
