"""Seeded random tables with the features that trouble a split search."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import bosco

CLASSIFYING = ("gini", "entropy")
CRITERIA = (*CLASSIFYING, "squared_error", "poisson", "absolute_error")
generators = st.integers(0, 2**32).map(np.random.default_rng)


def tree_for(criterion, **parameters):
    kind = (
        bosco.DecisionTreeClassifier
        if criterion in (*CLASSIFYING, "gain_ratio")
        else bosco.DecisionTreeRegressor
    )
    return kind(criterion=criterion, **parameters)


def awkward_columns(rng, n_rows, missing=False):
    """Distinct values, heavy ties, mostly zeros between both signs, two values, and stray extremes."""
    normal = rng.normal(size=(5, n_rows))
    columns = [
        normal[0],
        np.round(normal[1] * rng.choice([1, 4, 20])),
        np.where(rng.random(n_rows) < 0.65, 0, normal[2]),
        normal[3] > 0.8,
        np.where(rng.random(n_rows) < 0.05, np.copysign(np.inf, normal[4]), normal[4] ** 3),
    ]
    X = np.array(columns).T[:, rng.permutation(5)[: rng.integers(2, 5)]]
    if missing:
        X[rng.random(X.shape) < rng.choice([0, 0.1, 0.6], X.shape[1])] = np.nan
    return X


def target_for(rng, criterion, X, n_outputs=1):
    """Rows x outputs, or 1-D for one: anything from pure noise to a clear signal."""
    signal = np.tanh(np.nan_to_num(X, nan=1.0)) @ rng.normal(size=(X.shape[1], n_outputs))
    y = signal * rng.choice([0, 1, 4]) + rng.normal(size=signal.shape)
    if criterion in (*CLASSIFYING, "gain_ratio"):
        y = np.digitize(y, np.quantile(y, np.sort(rng.random(rng.choice([1, 1, 2, 6])))))
        y = np.array([np.unique(column, return_inverse=True)[1] for column in y.T]).T
    elif criterion == "poisson":
        y = rng.poisson(np.exp(y / 4)) + np.eye(*y.shape)
    else:
        y = [y, np.round(y), y**3][rng.integers(3)]
    return y[:, 0] if n_outputs == 1 else y


def weights_for(rng, n_rows):
    """None, whole numbers with zeros, or real numbers over several orders of size."""
    whole = np.append(1, rng.integers(0, 4, n_rows - 1))
    return [None, whole, rng.uniform(0.01, 1, n_rows), np.exp(3 * rng.normal(size=n_rows))][rng.integers(4)]


def regression_table(n_rows=150):
    """Numbers, categories of few and of many levels, and gaps."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 2)), columns=["a", "b"])
    few, many = rng.integers(4, size=n_rows), rng.integers(25, size=n_rows)
    y = (X.a * (few % 2) + X.b + many % 3 + rng.normal(size=n_rows)).to_numpy()
    X["few"], X["many"] = [f"f{level}" for level in few], [f"m{level}" for level in many]
    return X.mask(rng.random(X.shape) < 0.1), y
