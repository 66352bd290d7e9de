"""A single tree sets a category of many small levels aside only if they do not predict held-out rows."""

import numpy as np
import pandas as pd
import pytest

from bosco import DecisionTreeClassifier, DecisionTreeRegressor

TARGETS = {
    "two classes": (DecisionTreeClassifier, lambda effects: effects > 0),
    "many classes": (DecisionTreeClassifier, lambda effects: (effects * 3).round()),
    "a large offset": (DecisionTreeRegressor, lambda effects: 1e12 + effects),
    "huge numbers": (DecisionTreeRegressor, lambda effects: 1e200 * effects),
    "two outputs": (DecisionTreeClassifier, lambda effects: np.c_[effects > 0, effects > 1]),
}


def table(levels, rng):
    return pd.DataFrame({"state": [f"s{level}" for level in levels], "noise": rng.normal(size=len(levels))})


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(5))
def test_levels_are_kept_if_they_predict_and_set_aside_if_they_are_noise(target, seed):
    (kind, make), rng, states = TARGETS[target], np.random.default_rng(seed), np.arange(200) % 50
    y = make(rng.normal(size=50)[states])
    tree = kind().fit(table(states, rng), y)
    assert tree.set_aside_ == []
    np.testing.assert_allclose(tree.predict(table(states, rng)) * 1.0, y * 1.0, rtol=1e-14)
    assert kind().fit(table(states, rng), rng.permutation(y)).set_aside_ == ["state"]


def test_levels_that_predict_through_noise_are_kept():
    rng, states = np.random.default_rng(0), np.arange(400) % 100
    y = (states % 2 == 0) ^ (rng.random(400) < 0.2)
    assert DecisionTreeClassifier().fit(table(states, rng), y).set_aside_ == []


def test_some_copied_rows_do_not_make_names_useful():
    rng, people = np.random.default_rng(0), np.arange(240) % 200
    assert DecisionTreeClassifier().fit(table(people, rng), people % 2).set_aside_ == ["state"]


@pytest.mark.parametrize("other", [np.arange(300.0), np.arange(300) % 2], ids=["fine", "coarse"])
def test_resampled_names_are_set_aside(other):
    rng = np.random.default_rng(0)
    X, y = table(np.arange(300), rng).assign(noise=other), rng.integers(2, size=300)
    for rows in rng.integers(300, size=300), np.repeat(np.arange(300), 1 + 2 * y):
        assert DecisionTreeClassifier().fit(X.iloc[rows], y[rows]).set_aside_ == ["state"]


def test_levels_beside_a_constant_column_are_kept():
    rng, states = np.random.default_rng(0), np.arange(200) % 50
    assert DecisionTreeClassifier().fit(table(states, rng).assign(noise=0), states % 2).set_aside_ == []
