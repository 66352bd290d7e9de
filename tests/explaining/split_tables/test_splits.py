import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError

import bosco
import oracle
from lessons import KINDS, blobs, fitted, students, tree_of_kind, varied_table, weather
from tables import CRITERIA, awkward_columns, target_for, tree_for, weights_for


def test_the_gini_gain_is_worked_out():
    X, y = students()
    assert str(bosco.split_table(fitted(X, y), X, y)).split("\n\n")[1].splitlines() == [
        "Node 0: 10 rows (fail: 4, pass: 6)",
        "    Gini = 1 - (4/10)^2 - (6/10)^2 = 0.48",
        "hours <= 5: 5 rows (fail: 4, pass: 1)",
        "    Gini = 1 - (4/5)^2 - (1/5)^2 = 0.32",
        "hours > 5: 5 rows (fail: 0, pass: 5)",
        "    Gini = 1 - (5/5)^2 = 0",
        "Weighted mean = 5/10 * 0.32 + 5/10 * 0 = 0.16",
        "Gain = 0.48 - 0.16 = 0.32",
    ]


def test_every_threshold_is_listed():
    X, y = blobs()
    table = bosco.split_table(fitted(X, y, max_depth=2), X, y)
    frame = pd.DataFrame(table)
    best = frame.loc[frame.groupby("feature")["gain"].idxmax()]
    assert list(frame["feature"].value_counts()) == [199, 199]
    assert np.allclose(best[["threshold", "impurity"]], [[0.314589, 0.102], [0.080670, 0.469550]], atol=1e-6)
    assert list(table["condition"][table["chosen"]]) == ["x0 <= 0.3146"]
    assert (
        pl.DataFrame(table)["condition"].to_list() == list(frame["condition"]) == table["condition"].tolist()
    )
    assert "of each of 2 columns, from 398" in str(table)
    assert str(pickle.loads(pickle.dumps(table))) == str(table)


def test_quinlans_gains_and_ratios():
    X, y = weather()
    table = bosco.split_table(fitted(X, y, multiway=True, criterion="gain_ratio"), X, y)
    assert table["gain"] == pytest.approx([0.2467, 0.0292, 0.1518, 0.0481], abs=1e-4)
    assert table["gain_ratio"] == pytest.approx([0.1564, 0.0188, 0.1518, 0.0488], abs=1e-4)
    assert list(table["chosen"]) == [True, False, False, False]
    assert "entropy = -(5/14) log2(5/14) - (9/14) log2(9/14) = 0.9403" in str(table)


@pytest.mark.parametrize("criterion", CRITERIA)
@settings(max_examples=5)
@given(st.integers(0, 10**6))
def test_gains_equal_the_oracles(criterion, seed):
    rng = np.random.default_rng(seed)
    X = np.c_[awkward_columns(rng, 25, missing=True), rng.choice([0, 1, 2, np.nan], 25)]
    y, weights, last = target_for(rng, criterion, X), weights_for(rng, 25), X.shape[1] - 1
    least = int(rng.choice([1, 3]))
    tree = tree_for(criterion, categorical_features=[last], min_samples_leaf=least).fit(X, y, weights)
    table = bosco.split_table(tree, X, y, sample_weight=weights)
    kept = slice(None) if weights is None else weights > 0
    X, y, w = X[kept], y[kept, None], np.ones(25) if weights is None else weights[kept]
    for index, x in enumerate(X.T):
        sides = {tuple(side ^ side[0]) for side in oracle.left_sides(x, index == last)}
        expected = [
            oracle.gain(criterion, y, w, side, ~side) / w.sum()
            for side in map(np.array, sides)
            if min(side.sum(), (~side).sum()) >= least
            and (criterion != "poisson" or (y[side].any() and y[~side].any()))
        ]
        assert np.sort(table["gain"][table["feature"] == f"x{index}"]) == pytest.approx(
            sorted(expected), abs=1e-9
        )
    assert table["gain"][table["chosen"]] == pytest.approx([table["gain"].max()])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", [0, 1])
def test_the_chosen_row_is_the_trees_split_at_every_node(kind, seed):
    X, y = varied_table(seed)
    tree = tree_of_kind(kind, X, y, seed, max_depth=3)
    nodes = tree.tree_
    for node in np.flatnonzero(~nodes.continues):
        table, left = bosco.split_table(tree, X, y, node), nodes.children_left[node]
        chosen = table["chosen"]
        assert chosen.sum() == (left > 0)
        assert ("It is a leaf" in str(table)) == (left < 0)
        if left > 0:
            assert table["n_left"][chosen] == nodes.n_node_samples[left]
            assert table["impurity_left"][chosen] == pytest.approx(nodes.impurity[left])
            assert np.array_equal(table["threshold"][chosen], nodes.threshold[[node]], equal_nan=True)
        assert kind in ("member", "random") or "Another split gains more" not in str(table)


def test_a_member_counts_draws_and_says_why_it_passed_over_a_better_split():
    X, y = blobs()
    forest = bosco.RandomForestClassifier(6, random_state=0).fit(X, y)
    text = str(bosco.split_table(next(tree for tree in forest if tree.tree_.feature[0] == 1), X, y))
    assert "200 draws" in text
    assert "this tree tries 1 of the columns" in text
    for weighting in (
        {"class_weight": "balanced_subsample"},
        {"class_weight": {0: 3, 1: 1}, "bootstrap": False},
    ):
        member = forest.set_params(**weighting).fit(X, y)[0]
        table = bosco.split_table(member, X, y)
        assert table["impurity_left"][table["chosen"]] == pytest.approx(member.tree_.impurity[1])


def test_a_large_offset_sparse_rows_and_several_outputs():
    X, y = scipy.sparse.csr_array(np.arange(8.0)[:, None]), 1.7e9 + np.repeat([[0, 0], [1, 1]], 4, axis=0)
    table = bosco.split_table(bosco.DecisionTreeRegressor().fit(X, y), X, y)
    assert list(table["gain"][table["chosen"]]) == [0.25]


def test_wrong_models_nodes_and_rows_are_refused():
    X, y = weather()
    tree = fitted(X, y, multiway=True)
    with pytest.raises(NotFittedError):
        bosco.split_table(bosco.DecisionTreeClassifier(), X, y)
    for node in (-1, 99, 0.5):
        with pytest.raises(ValueError, match="There is no node"):
            bosco.split_table(tree, X, y, node)
    with pytest.raises(ValueError, match="multiway question at node 0"):
        bosco.split_table(tree, X, y, tree.tree_.continues.argmax())
    for rows, labels in [(X[:9], y[:9]), (X, ["yes"] * 14), (X, y.sort_values())]:
        with pytest.raises(ValueError, match="not the rows that the tree was fitted on"):
            bosco.split_table(tree, rows, labels)
