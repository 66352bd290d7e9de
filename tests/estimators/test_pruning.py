"""Choosing alpha against a plain loop, and pruning on a validation set against an exhaustive search."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError

import bosco
from bosco.fitting.folds import TreeFit, deal_folds
from subtrees import assert_is_subtree, losses, mixed_table, smallest_best
from tables import CRITERIA, generators, tree_for, weights_for


@pytest.mark.parametrize(
    ("criterion", "n_outputs", "weighted", "parameters"),
    [
        ("gini", 1, False, {}),
        ("gini", 1, True, {"class_weight": "balanced", "min_samples_leaf": 0.05}),
        ("entropy", 2, False, {"min_samples_split": 0.2, "min_weight_fraction_leaf": 0.04}),
        ("gain_ratio", 1, True, {"multiway": True, "class_weight": {0: 3}}),
        ("squared_error", 2, True, {"max_features": 2, "random_state": 4}),
        ("squared_error", 1, False, {"splitter": "random", "random_state": 4}),
        ("squared_error", 1, True, {"categorical_features": None}),
        ("absolute_error", 1, True, {"multiway": True}),
        ("poisson", 1, False, {"min_impurity_decrease": 0.01}),
    ],
)
def test_cross_validation_equals_a_plain_loop(criterion, n_outputs, weighted, parameters):
    rng = np.random.default_rng(2)
    X, y = mixed_table(rng, criterion, 125, n_outputs)
    X["id"] = [f"id {row % 25}" for row in range(125)]  # only the folds have so few rows as to set it aside
    w, tree = (
        rng.uniform(0.2, 2, 125) if weighted else None,
        tree_for(criterion, max_leaf_nodes=9, **parameters),
    )
    table = clone(tree).set_params(ccp_alpha="cv").fit(X, y, w).pruning_table_
    fit, alphas = TreeFit(tree, X, y, w), table["alpha"]
    folds = deal_folds(fit.training.y, is_classifier(tree), 10, fit.seed)
    shares = np.ones(125) if fit.training.weights is None else fit.training.weights
    shares, by_row = shares / shares.sum(), np.empty(125)
    assert len(alphas) > 2
    for step, middle in enumerate([*np.sqrt(alphas[:-1] * alphas[1:]), 1e300]):
        for held in (folds == fold for fold in range(10)):
            tree.set_params(ccp_alpha=middle).fit(X[~held], y[~held], w[~held] if weighted else None)
            by_row[held] = losses(criterion, y[held], tree.predict(X[held]))
        mean = shares @ by_row
        assert table["cv_error"][step] == pytest.approx(mean)
        assert table["std_error"][step] == pytest.approx(np.linalg.norm(shares * (by_row - mean)))
        assert tree.set_params(ccp_alpha=alphas[step]).fit(X, y, w).get_n_leaves() == table["leaves"][step]
        assert table["train_error"][step] == pytest.approx(shares @ losses(criterion, y, tree.predict(X)))


@pytest.fixture
def noisy():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 4))
    return X, X[:, 0] + X[:, 1] ** 2 + rng.normal(size=800)


def test_cv_takes_the_lowest_error_and_1se_the_smallest_tree_near_it(noisy):
    cv, one = (bosco.DecisionTreeRegressor(ccp_alpha=rule).fit(*noisy) for rule in ("cv", "1se"))
    table = pd.DataFrame(cv.pruning_table_)
    best = table.loc[table["cv_error"].idxmin()]
    near = table[table["cv_error"] <= best["cv_error"] + best["std_error"]].iloc[-1]
    assert (cv.ccp_alpha_, cv.get_n_leaves()) == (best["alpha"], best["leaves"])
    assert (one.ccp_alpha_, one.get_n_leaves()) == (near["alpha"], near["leaves"])
    assert 1 < one.get_n_leaves() < cv.get_n_leaves() < 100
    assert not hasattr(cv.set_params(ccp_alpha=0).fit(*noisy), "pruning_table_")


def test_an_unseeded_table_depends_only_on_the_rows_that_count(noisy):
    def table(X, y, w=None, n_jobs=1):
        return pd.DataFrame(
            bosco.DecisionTreeRegressor(ccp_alpha="cv", n_jobs=n_jobs).fit(X, y, w).pruning_table_
        )

    X, y = noisy
    expected, w = table(X, y), np.arange(1600) % 2
    assert table(X, y, n_jobs=3).equals(expected)
    pd.testing.assert_frame_equal(table(scipy.sparse.coo_matrix(X), y), expected)
    pd.testing.assert_frame_equal(table(X.repeat(2, axis=0), y.repeat(2) * w, w * 1e-200), expected)
    assert table(X, y * 2.0**400)["std_error"].to_numpy() / 2.0**800 == pytest.approx(expected["std_error"])


def test_more_classes_than_are_read_at_once():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2))
    y = np.argsort(np.argsort(X[:, 0] + rng.normal(0, 0.1, 400))) // 5
    table = bosco.DecisionTreeClassifier(ccp_alpha="cv").fit(X, y).pruning_table_
    for alpha, error in zip(table["alpha"][::4], table["train_error"][::4], strict=True):
        assert 1 - bosco.DecisionTreeClassifier(ccp_alpha=alpha).fit(X, y).score(X, y) == pytest.approx(error)


def test_few_rows_and_rare_classes():
    tree = bosco.DecisionTreeClassifier(ccp_alpha="cv")
    assert tree.fit([[0], [1], [8], [9]], list("aabb")).pruning_table_["cv_error"].tolist() == [0, 1]
    assert tree.fit([[0], [1]], ["a", "a"]).pruning_table_["leaves"].tolist() == [1]
    assert tree.fit(np.arange(30)[:, None], [1] + [0] * 29).predict_proba([[0]]).tolist() == [
        [29 / 30, 1 / 30]
    ]
    with pytest.raises(ValueError, match="at least 2 rows"):
        tree.fit([[0]], [0])
    with pytest.raises(ValueError, match="only zeros"):
        bosco.DecisionTreeRegressor(criterion="poisson", ccp_alpha="cv").fit([[0], [1], [2]], [0, 0, 4])


@pytest.mark.parametrize("criterion", CRITERIA)
@given(rng=generators)
def test_prune_gives_the_smallest_subtree_with_the_least_error(criterion, rng):
    X, y = mixed_table(rng, criterion, 120, rng.choice([1, 2]))
    tree = tree_for(criterion, max_leaf_nodes=12, multiway=rng.random() < 0.5).fit(X[:60], y[:60])
    X_val, y_val, w, before = X[60:], y[60:].reshape(60, -1), weights_for(rng, 60), tree.predict(X)
    guesses, counted = tree.tree_.value[:, :, 0], np.ones(60) if w is None else w
    if is_classifier(tree):
        classes = tree.classes_ if tree.n_outputs_ > 1 else [tree.classes_]
        winners = tree.tree_.value.round(11).argmax(axis=2).T
        guesses = np.column_stack([labels[won] for labels, won in zip(classes, winners, strict=True)])
    by_node = np.array([losses(criterion, y_val, np.tile(guess, (60, 1))) for guess in guesses])
    costs = (by_node * tree.decision_path(X_val).toarray().T) @ counted
    assert_is_subtree(tree.prune(X_val, y_val, w), tree, smallest_best(tree.tree_, costs), X)
    assert np.array_equal(tree.predict(X), before)


def test_prune_counts_class_weights():
    X, y = [[0]] * 8 + [[1]] * 4, [0] * 10 + [1] * 2
    X_val, y_val = [[0]] * 6 + [[1]] * 3, [0] * 8 + [1]
    tree = bosco.DecisionTreeClassifier(class_weight={1: 3}).fit(X, y)
    assert tree.prune(X_val, y_val).get_n_leaves() == 2
    assert tree.prune(X_val, y_val, [1] * 8 + [0.5]).get_n_leaves() == 1


def test_prune_with_unseen_labels_and_bad_input():
    X, tree = [[0], [1], [2], [3]], bosco.DecisionTreeClassifier(ccp_alpha="cv")
    with pytest.raises(NotFittedError):
        tree.prune(X, list("aabb"))
    pruned = tree.fit(X * 3, list("aabb") * 3).prune(X, list("azbz"))
    assert pruned.predict(X).tolist() == list("aabb")
    assert (hasattr(pruned, "pruning_table_"), hasattr(tree, "pruning_table_")) == (False, True)
    with pytest.raises(ValueError, match=r"label that the tree saw in training: \['a', 'b'\]"):
        tree.prune(X, [0, 0, 1, 1])
    with pytest.raises(ValueError, match="output"):
        tree.prune(X, [["a", "b"]] * 4)
    with pytest.raises(ValueError, match="inconsistent"):
        tree.prune(X, ["a"])
