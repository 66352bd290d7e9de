"""Both curves against refitting at every size."""

import numpy as np
import pytest
import scipy.sparse
from sklearn.base import clone, is_classifier

import bosco
from bosco.diagnostics import curves
from bosco.fitting.folds import deal_folds
from subtrees import losses, mixed_table
from tables import tree_for


@pytest.mark.parametrize(
    ("criterion", "multiway"), [("gini", False), ("entropy", True), ("squared_error", True)]
)
def test_complexity_curve_equals_a_fit_at_each_depth(criterion, multiway):
    rng = np.random.default_rng(0)
    (X, y), w = mixed_table(rng, criterion, 150), rng.uniform(0.2, 2, 150)
    tree = tree_for(criterion, multiway=multiway, min_samples_leaf=1, max_depth=5)
    curve = bosco.complexity_curve(tree, X, y, w, n_folds=3)
    folds, by_row = deal_folds(y[:, None], is_classifier(tree), 3, 0), np.empty(150)
    assert curve["depth"].tolist() == list(range(6))
    assert not hasattr(tree, "n_features_in_")
    for depth in range(6):
        limited = clone(tree).set_params(**{"max_depth": depth} if depth else {"min_samples_split": 999})
        for held in (folds == fold for fold in range(3)):
            by_row[held] = losses(
                criterion, y[held], limited.fit(X[~held], y[~held], w[~held]).predict(X[held])
            )
        assert curve["cv_error"][depth] == pytest.approx(np.average(by_row, weights=w))
        own = losses(criterion, y, limited.fit(X, y, w).predict(X))
        assert curve["train_error"][depth] == pytest.approx(np.average(own, weights=w))
        assert curve["leaves"][depth] == limited.get_n_leaves()


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
@pytest.mark.parametrize(
    "forest",
    [
        bosco.RandomForestClassifier(min_samples_leaf=4),
        bosco.RandomForestClassifier(min_samples_leaf=4, voting="hard"),
        bosco.RandomForestRegressor(),
    ],
)
def test_oob_curve_equals_a_forest_of_each_size(forest, monkeypatch):
    monkeypatch.setattr(curves, "BLOCK_ROWS", 50)
    rng = np.random.default_rng(0)
    (X, y), w = mixed_table(rng, forest.criterion, 203), rng.integers(0, 3, 203)
    forest.set_params(n_estimators=7, random_state=0, oob_score=True).fit(X, y, w)
    curve, weighted = bosco.oob_curve(forest, X, y), bosco.oob_curve(forest, X, y, w)
    assert curve["n_trees"].tolist() == list(range(1, 8))
    for at in range(7):
        forest.set_params(n_estimators=at + 1).fit(X, y, w)
        answers = forest.oob_decision_function_ if is_classifier(forest) else forest.oob_prediction_[:, None]
        rows = ~np.isnan(answers[:, 0]) & (w > 0)
        guesses = answers[rows].argmax(axis=1) if is_classifier(forest) else answers[rows]
        by_row = losses(forest.criterion, y[rows], guesses)
        assert (curve["oob_error"][at], curve["n_rows"][at]) == (pytest.approx(by_row.mean()), rows.sum())
        assert weighted["oob_error"][at] == pytest.approx(np.average(by_row, weights=w[rows]))


def test_oob_curve_of_sparse_rows_and_two_outputs():
    X = scipy.sparse.random(80, 5, density=0.5, random_state=0)
    y = X.toarray()[:, :2]
    forest = bosco.RandomForestRegressor(30, oob_score=True, random_state=0).fit(X, y)
    assert bosco.oob_curve(forest, X, y)["oob_error"][-1] == pytest.approx(
        ((forest.oob_prediction_ - y) ** 2).mean()
    )


def test_curves_name_what_is_wrong():
    X, y = np.arange(20)[:, None], np.arange(20) % 2
    forest, tree = bosco.RandomForestClassifier(3).fit(X, y), bosco.DecisionTreeClassifier().fit(X, y)
    with pytest.raises(TypeError, match="single trees"):
        bosco.complexity_curve(forest, X, y)
    with pytest.raises(ValueError, match="n_folds"):
        bosco.complexity_curve(tree, X, y, n_folds=1)
    with pytest.raises(TypeError, match="needs a forest"):
        bosco.oob_curve(tree, X, y)
    with pytest.raises(ValueError, match="had 20 rows"):
        bosco.oob_curve(forest, X[:5], y[:5])
    with pytest.raises(ValueError, match="not the training data"):
        bosco.oob_curve(forest, X[::-1], y[::-1])
    with pytest.raises(ValueError, match="bootstrap=True"):
        bosco.oob_curve(forest.set_params(bootstrap=False).fit(X, y), X, y)
