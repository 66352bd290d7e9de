import copy
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from sklearn.exceptions import NotFittedError

import bosco
from lessons import KINDS, blobs, fitted, students, tree_of_kind, varied_table, weather


def test_a_path_in_words():
    assert str(bosco.explain(fitted(*students(), max_depth=1), {"hours": 2})).splitlines() == [
        "Prediction: fail",
        "",
        "1. hours is 2, so hours <= 5 (5 rows)",
        "",
        "The leaf (node 1) holds 5 rows (fail: 4, pass: 1).",
        "The share of fail is 80% (95% interval: 38% to 96%).",
        "This is unsure: it rests on only 5 rows, too few to trust.",
    ]


def test_the_leaf_of_two_rows_is_unsure_and_the_large_one_is_not():
    tree = fitted(*blobs(), max_depth=2)
    small, large = bosco.explain(tree, [1, 4]), bosco.explain(tree, [1, 0])
    assert (small.counts, small.unsure, "unsure" in str(small)) == ({0: 1, 1: 1}, True, True)
    assert (large.counts, large.unsure, "unsure" in str(large)) == ({0: 1, 1: 90}, False, False)


@pytest.mark.parametrize("offset", [-1e-9, 0, 1e-9])
def test_rounding_never_contradicts_the_answer(offset):
    tree = fitted(*blobs(), max_depth=1)
    line = str(bosco.explain(tree, [tree.tree_.threshold[0] + offset, 0])).splitlines()[2].split()
    value, sign, limit = float(line[3].rstrip(",")), line[6], float(line[7])
    assert (sign == ">") == (value > limit) == (offset > 0)


@pytest.mark.parametrize("kind", KINDS)
def test_explanations_agree_with_predict(kind):
    X, y = varied_table(1)
    tree = tree_of_kind(kind, X, y)
    found = [bosco.explain(tree, X.iloc[row]) for row in range(20)]
    assert [one.leaf for one in found] == list(tree.apply(X[:20]))
    assert [one.prediction for one in found] == list(tree.predict(X[:20]))


@pytest.mark.filterwarnings("error")
def test_a_row_comes_in_many_forms():
    X, y = weather()
    tree, first = fitted(X, y, multiway=True), X.iloc[0]
    forms = [X[:1], first, first[::-1].to_dict(), list(first), first.to_numpy(), pl.from_pandas(X)[0]]
    assert len({str(bosco.explain(tree, row)) for row in forms}) == 1
    assert [step.answer for step in bosco.explain(tree, first).steps] == [
        "outlook is sunny",
        "humidity is high",
    ]
    assert "outlook is missing or unseen" in str(bosco.explain(tree, {**first, "outlook": "fog"}))
    X, y = blobs()
    assert bosco.explain(fitted(X, y), scipy.sparse.csr_array(X)[0]).prediction == y[0]


def test_wrong_rows_are_refused():
    X, y = weather()
    with pytest.raises(NotFittedError):
        bosco.explain(bosco.RandomForestClassifier(), X[:1])
    for row, fault in [
        (X, "one row, but got 14"),
        ({"wind": "weak"}, "lacks the columns"),
        (["a"], "1 features"),
    ]:
        with pytest.raises(ValueError, match=fault):
            bosco.explain(fitted(X, y), row)


def test_a_forest_tallies_votes_or_gives_a_spread():
    X, y = blobs()
    forest, row = bosco.RandomForestClassifier(20, random_state=0).fit(X, y), np.array([[0.2, 1]])
    found, for_one = bosco.explain(forest, row), sum(tree.predict(row)[0] for tree in forest)
    assert (found.votes, found.probability) == (
        {0: 20 - for_one, 1: for_one},
        forest.predict_proba(row).max(),
    )
    forest = bosco.RandomForestRegressor(20, random_state=0).fit(X, X[:, 0] + y)
    found = bosco.explain(forest, row)
    assert found.prediction == forest.predict(row)[0]
    assert found.spread == pytest.approx(np.quantile([tree.predict(row) for tree in forest], [0.05, 0.95]))


@pytest.mark.parametrize(
    "kind",
    ["DecisionTreeClassifier", "DecisionTreeRegressor", "RandomForestClassifier", "ExtraTreesRegressor"],
)
def test_several_outputs(kind):
    X, y = blobs()
    model = getattr(bosco, kind)(max_depth=2).fit(X, np.c_[y, np.digitize(X[:, 1], [0, 1])])
    assert np.array_equal(bosco.explain(model, X[0]).prediction, model.predict(X[:1])[0])


def test_a_forest_names_the_columns_that_pushed_the_row():
    X, y = varied_table(0)
    forest = bosco.RandomForestClassifier(10, random_state=0).fit(X, y)
    values = bosco.shap_values(forest, X).values[np.arange(len(X)), :, forest.predict(X)]
    row = values.min(axis=1).argmin()
    found, credits = bosco.explain(forest, X.iloc[row]), values[row]
    assert found.pushes == pytest.approx(dict(zip(X.columns, credits, strict=True)))
    assert f"Pushed up by:\n  {X.columns[credits.argmax()]} is " in str(found)
    assert f"Pushed down by:\n  {X.columns[credits.argmin()]} is " in str(found)


def test_a_gap_that_training_never_saw_is_explained():
    text = str(bosco.explain(fitted([1, 2, 3], list("abb")), {"x": None}))
    assert "x is missing, so x > 1.5 or missing" in text
    assert "the heavier side" in text
    assert "heavier" not in str(bosco.explain(fitted([1, 2, np.nan], list("abb")), {"x": None}))


def test_a_time_of_day_is_shown_for_a_column_of_dates():
    tree = fitted(pd.to_datetime(["2024-01-01", "2024-01-02"]), list("ab"))
    assert "x is 2024-01-02, so x > 2024-01-01 (" in str(bosco.explain(tree, [pd.Timestamp("2024-01-02")]))
    evening = str(bosco.explain(tree, [pd.Timestamp("2024-01-01 18:00")]))
    assert "x is 2024-01-01 18:00, so x > 2024-01-01 12:00" in evening


@pytest.mark.parametrize("multiple", [1, 2], ids=["one output", "two"])
def test_with_many_classes_a_nodes_shares_are_those_of_the_whole_table(multiple):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 2)), rng.integers(50, size=(400, multiple))
    nodes = bosco.DecisionTreeClassifier(max_leaf_nodes=60).fit(X, y, rng.random(400)).tree_
    found, is_leaf = nodes.values_at(np.arange(nodes.node_count)), nodes.children_left < 0
    np.testing.assert_allclose(found, nodes.value, rtol=1e-12)
    np.testing.assert_array_equal(found[is_leaf], nodes.value[is_leaf])


@pytest.mark.parametrize(
    "call",
    [
        lambda tree, X: bosco.explain(tree, X[0]),
        lambda tree, X: bosco.export_text(tree, max_depth=2),
        lambda tree, X: bosco.export_graphviz(tree, max_depth=2),
        lambda tree, X: bosco.describe_tree(tree, max_depth=2),
        lambda tree, X: bosco.rules(tree),
        lambda tree, X: bosco.to_sql(tree),
        lambda tree, X: bosco.to_python(tree),
    ],
)
def test_memory_does_not_grow_with_nodes_times_classes(call):
    X = np.arange(1500.0)[:, None]
    tree = bosco.DecisionTreeClassifier(criterion="entropy").fit(X, np.arange(1500))
    call(copy.deepcopy(tree), X)  # for what it imports and compiles
    tracemalloc.start()
    call(tree, X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * tree.tree_.node_count * 1500 / 4
