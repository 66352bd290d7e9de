"""Multiway questions and the gain ratio, at every node, against brute force."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import bosco
from oracle import gain, left_sides, mass
from subtrees import arms
from tables import CRITERIA, generators, target_for, tree_for, weights_for

DAYS = """sunny hot high weak no, sunny hot high strong no, overcast hot high weak yes,
rain mild high weak yes, rain cool normal weak yes, rain cool normal strong no,
overcast cool normal strong yes, sunny mild high weak no, sunny cool normal weak yes,
rain mild normal weak yes, sunny mild normal strong yes, overcast mild high strong yes,
overcast hot normal weak yes, rain mild high strong no"""
WEATHER = pd.DataFrame(
    map(str.split, DAYS.split(",")), columns=["outlook", "temperature", "humidity", "wind", "play"]
)
CATEGORIES = [0, 2]


def table(rng, criterion):
    n_rows = rng.integers(25, 70)
    X = np.column_stack([rng.integers(0, size, n_rows) for size in (5, 12, 3, 4)]).astype(float)
    X[rng.random(X.shape) < rng.choice([0, 0.15])] = np.nan
    return X, target_for(rng, criterion, np.sin(X * 7), rng.choice([1, 1, 2])), weights_for(rng, n_rows)


def column_splits(tree, index, x, y, w, least_weight):
    """The gain, own entropy and number of branches of each split that the column is allowed."""
    if tree.multiway and index in CATEGORIES:
        x = np.nan_to_num(x, nan=-1)
        options = [[x == level for level in np.unique(x)]] if np.ptp(x) else []
    else:
        options = [[side, ~side] for side in left_sides(x, index in CATEGORIES)]

    def may_be_leaf(side):
        has_events = tree.criterion != "poisson" or (y[side].any(axis=0) == y.any(axis=0)).all()
        return side.sum() >= tree.min_samples_leaf and w[side].sum() >= least_weight and has_events

    return [describe(tree, y, w, sides) for sides in options if all(map(may_be_leaf, sides))]


def describe(tree, y, w, sides):
    return (
        gain(tree.criterion, y, w, *sides),
        mass("entropy", np.argmax(sides, axis=0)[:, None], w),
        len(sides),
    )


def questions(tree, X, y, w):
    """For each question and leaf: each column's splits, its own split or None, and a tolerance."""
    nodes, y, w = tree.tree_, y.reshape(len(y), -1), np.ones(len(y)) if w is None else w * 1.0
    passes = tree.decision_path(X).toarray().astype(bool) & (w > 0)[:, None]
    least_weight, waiting = tree.min_weight_fraction_leaf * w.sum() * (1 - 1e-12), [(0, 0)]
    assert np.array_equal(nodes.n_node_samples, passes.sum(axis=0))
    for node, depth in waiting:
        rows, own = passes[:, node], None
        assert nodes.compute_node_depths()[node] == depth + 1
        if nodes.children_left[node] >= 0:
            waiting += [(arm, depth + 1) for arm in arms(nodes, node)]
            own = describe(tree, y[rows], w[rows], passes[rows][:, arms(nodes, node)].T)
        is_done = (
            (y[rows] == y[rows][0]).all() or depth == tree.max_depth or rows.sum() < tree.min_samples_split
        )
        columns = [] if is_done else enumerate(X[rows].T)
        options = [column_splits(tree, *column, y[rows], w[rows], least_weight) for column in columns]
        tolerance = 1e-9 * mass(tree.criterion, y[rows], w[rows]) + 1e-13 * w[rows].sum()
        yield [splits for splits in options if splits], own, tolerance


def limits(rng):
    choices = [{"min_samples_leaf": 3}, {"min_weight_fraction_leaf": 0.04}, {"min_samples_split": 12}]
    return [{}, {"max_depth": 2}, {"random_state": 1}, *choices][rng.integers(6)]


@pytest.mark.parametrize("criterion", CRITERIA)
@given(rng=generators)
def test_every_question_has_the_best_gain(criterion, rng):
    X, y, w = table(rng, criterion)
    tree = tree_for(criterion, multiway=True, categorical_features=CATEGORIES, **limits(rng)).fit(X, y, w)
    for options, own, tolerance in questions(tree, X, y, w):
        assert bool(options) == (own is not None)
        assert not own or abs(own[0] - max(max(splits)[0] for splits in options)) <= tolerance


@pytest.mark.parametrize("multiway", [False, True])
@given(rng=generators)
def test_gain_ratio_takes_the_best_ratio_among_gains_of_at_least_the_average(multiway, rng):
    X, y, w = table(rng, "gain_ratio")
    tree = tree_for("gain_ratio", multiway=multiway, categorical_features=CATEGORIES, **limits(rng))
    for options, own, tolerance in questions(tree.fit(X, y, w), X, y, w):
        assert bool(options) == (own is not None)
        if own:
            bests = [[s for s in splits if s[0] >= max(splits)[0] - tolerance] for splits in options]
            average = np.mean([tied[0][0] for tied in bests])
            rivals = [min(g / spread for g, spread, _ in tied) for tied in bests if tied[0][0] >= average]
            assert own[0] >= average - tolerance
            assert any(abs(own[0] - tied[0][0]) <= tolerance for tied in bests)
            assert (own[0] + tolerance) / own[1] >= max(rivals, default=0) - 1e-9


@pytest.mark.parametrize("criterion", ["gini", "gain_ratio", "squared_error"])
@given(rng=generators)
def test_a_limit_on_leaves_is_filled_with_questions_that_fit(criterion, rng):
    (X, y, w), most = table(rng, criterion), rng.integers(2, 12)
    tree = tree_for(criterion, multiway=True, categorical_features=CATEGORIES, max_leaf_nodes=most)
    room = most - tree.fit(X, y, w).get_n_leaves()
    assert room >= 0
    found = list(questions(tree, X, y, w))
    options, own, tolerance = found[0]
    if criterion != "gain_ratio":
        assert abs(own[0] - max(g for splits in options for g, _, n in splits if n <= most)) <= tolerance
    for options, own, _ in found:
        assert own or all(n - 1 > room for splits in options for _, _, n in splits)


@pytest.mark.parametrize("criterion", ["entropy", "gain_ratio"])
def test_quinlans_tree(criterion):
    X, y = WEATHER.drop(columns="play"), WEATHER["play"]
    tree = bosco.DecisionTreeClassifier(criterion=criterion, multiway=True).fit(X, y)
    assert (tree.get_depth(), tree.get_n_leaves(), tree.score(X, y)) == (2, 5, 1)
    assert (X.columns[tree.tree_.feature[0]], round(tree.tree_.impurity[0], 4)) == ("outlook", 0.9403)
    paths = tree.decision_path(X).toarray().astype(bool)
    for outlook, asked in {"overcast": [], "sunny": ["humidity"], "rain": ["wind"]}.items():
        columns = tree.tree_.feature[paths[X["outlook"] == outlook].any(axis=0)]
        assert X.columns[columns[columns > 0]].tolist() == asked
    for name, expected in {
        "outlook": 0.2467,
        "humidity": 0.1518,
        "wind": 0.0481,
        "temperature": 0.0292,
    }.items():
        gains = tree.fit(X[[name]], y).tree_.compute_feature_importances(normalize=False)
        assert gains[0] == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(("levels", "expected"), [("aaabbc", 0), ("abbbcc", 1), ("abbccc", 2), ("aaabb-", 3)])
@pytest.mark.parametrize("splitter", ["best", "random"])
def test_unseen_levels_take_the_missing_branch_or_else_the_heaviest(levels, expected, splitter):
    X = pd.DataFrame({"c": [None if level == "-" else level for level in levels]})
    tree = bosco.DecisionTreeRegressor(multiway=True, splitter=splitter, max_depth=1)
    tree.fit(X, y := ["abc-".index(level) for level in levels])
    assert tree.predict(X).tolist() == y
    assert tree.predict(pd.DataFrame({"c": ["z", None]})).tolist() == [expected] * 2


@pytest.mark.parametrize("criterion", ["entropy", "squared_error", "absolute_error"])
def test_hundreds_of_levels_make_one_question(criterion):
    X = np.arange(1400).repeat(2)[:, None] // 2
    tree = tree_for(criterion, multiway=True, categorical_features=[0]).fit(X, X[:, 0] % 7)
    assert (tree.get_depth(), tree.get_n_leaves()) == (1, 700)
    assert np.array_equal(tree.predict(X), X[:, 0] % 7)
