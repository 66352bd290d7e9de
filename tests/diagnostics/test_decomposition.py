"""The two decompositions against their definitions, and the textbook's claims about them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import bosco
from subtrees import mixed_table

NOISE = 0.09


def wave(estimator, n_rounds=25):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (700, 3))
    y = 2 * np.sin(5 * X[:, 0]) + rng.normal(0, NOISE**0.5, 700)
    return bosco.bias_variance(estimator, X[:200], y[:200], X[200:], y[200:], n_rounds, random_state=0)


def test_trees_trade_bias_for_variance_and_a_forest_removes_it():
    stump, tree = (wave(bosco.DecisionTreeRegressor(max_depth=depth)) for depth in (1, None))
    line, forest = wave(LinearRegression()), wave(bosco.RandomForestRegressor(30))
    assert min(stump.bias, line.bias) > 8 * tree.bias
    assert stump.variance < stump.bias / 4
    assert line.variance < tree.variance / 2
    assert NOISE < forest.bias < 1.2 * tree.bias
    assert forest.variance < tree.variance / 2


def test_bagging_a_line_changes_almost_nothing():
    line, bagged = wave(LinearRegression(), 12), wave(BaggingRegressor(LinearRegression(), 20), 12)
    assert bagged.bias == pytest.approx(line.bias, rel=0.02)
    assert bagged.variance == pytest.approx(line.variance, rel=0.2)


def test_polynomials_lower_a_lines_bias_and_raise_its_variance():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (600, 1))
    y = np.sin(5 * X[:, 0]) + rng.normal(0, 0.5, 600)
    line, curve = (
        bosco.bias_variance(model, X[:150], y[:150], X[150:], y[150:], 25, random_state=0)
        for model in (make_pipeline(PolynomialFeatures(degree), LinearRegression()) for degree in (1, 10))
    )
    assert curve.bias < line.bias / 2
    assert curve.variance > 1.5 * line.variance


def scripted(mixin, *answers):
    """An estimator whose fits give these predictions in turn."""
    remaining = iter(answers)

    class Scripted(mixin, BaseEstimator):
        def fit(self, X, y):
            return self

        def predict(self, X):
            return np.array(next(remaining))

    return Scripted()


def test_squared_error_by_hand():
    X, big = [[0], [1]], 1e12
    model = scripted(RegressorMixin, [big + 1, big], [big + 3, big])
    assert bosco.bias_variance(model, X, [0, 1], X, [big, big + 1], 2, test_weight=[3, 1]) == (4, 3.25, 0.75)


def test_wrong_labels_by_hand_with_one_never_seen():
    X, model = [[0], [1]], scripted(ClassifierMixin, ["a", "b"], ["a", "b"], ["a", "b"], ["b", "b"])
    assert bosco.bias_variance(model, X, ["a", "b"], X, ["a", "z"], 4) == (5 / 8, 17 / 32, 3 / 32)


def test_frames_weights_and_seeds():
    X, y = mixed_table(np.random.default_rng(0), "gini", 120)
    tree, w = bosco.DecisionTreeClassifier(max_features=1), np.arange(120) < 80
    expected = bosco.bias_variance(tree, X[:80], pd.Series(y[:80]), X[80:], y[80:], 5, 0)
    frame = pl.from_pandas(X)
    assert (
        bosco.bias_variance(tree, frame, pl.Series(y), frame[80:], y[80:], 5, 0, sample_weight=w) == expected
    )
    assert expected.variance > 0
    assert tree.random_state is None


def test_a_rare_class_never_leaves_a_fit_with_one():
    X, y = np.arange(20.0)[:, None], np.arange(20) == 19
    assert bosco.bias_variance(LogisticRegression(), X, y, X, y, 10, 0).error <= 0.05


def test_bad_input_is_named():
    X, y = [[0], [1]], [0, 1]
    with pytest.raises(TypeError, match="classifier or a regressor"):
        bosco.bias_variance(StandardScaler(), X, y, X, y)
    with pytest.raises(ValueError, match="n_rounds"):
        bosco.bias_variance(LinearRegression(), X, y, X, y, 1)
    with pytest.raises(ValueError, match="inconsistent"):
        bosco.bias_variance(LinearRegression(), X, y, X, [0])
    with pytest.raises(ValueError, match="No label in y_test"):
        bosco.bias_variance(LogisticRegression(), X, y, X, ["a", "b"])


@pytest.mark.parametrize("wrap", [lambda tree: tree, lambda tree: make_pipeline(StandardScaler(), tree)])
@pytest.mark.parametrize("routing", [False, True])
def test_a_tree_that_prunes_itself_is_not_misled_by_the_bootstraps_copies(wrap, routing):
    X, y = np.split(np.random.default_rng(0).normal(size=(400, 3)), [2], axis=1)
    tree = wrap(bosco.DecisionTreeRegressor(ccp_alpha="1se"))
    with config_context(enable_metadata_routing=routing):
        parts = bosco.bias_variance(tree, X[:200], y[:200, 0], X[200:], y[200:, 0], 10, 0)
    assert parts.variance < 0.05  # noise is pruned to its mean, where a full tree's variance is about 0.6
