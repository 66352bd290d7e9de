"""A seeded frame with numbers, categories of few and of many levels, and gaps."""

import numpy as np
import pandas as pd


def mixed_table(n_rows=150):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 2)), columns=["a", "b"])
    few, many = rng.integers(4, size=n_rows), rng.integers(25, size=n_rows)
    y = (X.a * (few % 2) + X.b + many % 3 + rng.normal(size=n_rows)).to_numpy()
    X["few"], X["many"] = [f"f{level}" for level in few], [f"m{level}" for level in many]
    return X.mask(rng.random(X.shape) < 0.1), y
