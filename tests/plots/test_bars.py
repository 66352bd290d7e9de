import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

import bosco
from lessons import blobs, fitted


def bars(ax):
    return {
        name.get_text(): bar.get_width() for name, bar in zip(ax.get_yticklabels(), ax.patches, strict=False)
    }


def test_importance_is_not_fooled_by_a_row_number():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=600)
    X = pd.DataFrame({"row": rng.permutation(600), "hint": y ^ (rng.random(600) < 0.25)})
    forest, tree = (
        bosco.RandomForestClassifier(random_state=0).fit(X[:300], y[:300]),
        fitted(X[:300], y[:300]),
    )
    for ax in (
        bosco.plot_importance(forest, X[:300], y[:300]),
        bosco.plot_importance(tree, X[300:], y[300:]),
    ):
        assert list(bars(ax)) == ["hint", "row"]
        assert abs(bars(ax)["row"]) < 0.05 < bars(ax)["hint"]
    with pytest.raises(ValueError, match="held out"):
        bosco.plot_importance(tree, X[:300], y[:300])
    with pytest.raises(NotFittedError):
        bosco.plot_importance(bosco.DecisionTreeClassifier(), X, y)


def test_bias_and_variance_are_stacked():
    X, y = blobs()
    data, options = (X[:100], y[:100], X[100:], y[100:]), {"n_rounds": 3, "random_state": 0}
    found = bosco.bias_variance(LogisticRegression(), *data, **options)
    for ax in (
        bosco.plot_bias_variance(LogisticRegression(), *data, **options),
        bosco.plot_bias_variance({"a": found}),
    ):
        assert [bar.get_width() for bar in ax.patches] == pytest.approx([found.bias, found.variance])
        assert ax.patches[1].get_x() == found.bias


def test_estimators_are_told_apart_by_their_settings():
    trees = [bosco.DecisionTreeClassifier(max_depth=1), bosco.DecisionTreeClassifier()]
    ax = bosco.plot_bias_variance(trees, *blobs(), *blobs(), n_rounds=2)
    assert list(bars(ax)) == ["DecisionTreeClassifier\nmax_depth=1", "DecisionTreeClassifier"]
