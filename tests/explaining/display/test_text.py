import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import bosco
from lessons import KINDS, blobs, fitted, tree_of_kind, varied_table, weather


def test_the_textbook_tree():
    assert bosco.export_text(fitted(*blobs(), max_depth=2)).splitlines() == [
        "|--- x0 <= 0.3146",
        "|   |--- x0 <= -0.4205",
        "|   |   |--- class: 0 (87 rows; class 0: 84, class 1: 3)",
        "|   |--- x0 > -0.4205",
        "|   |   |--- class: 0 (20 rows; class 0: 14, class 1: 6)",
        "|--- x0 > 0.3146",
        "|   |--- x1 <= 3.6481",
        "|   |   |--- class: 1 (91 rows; class 0: 1, class 1: 90)",
        "|   |--- x1 > 3.6481",
        "|   |   |--- class: 0 (2 rows; class 0: 1, class 1: 1)",
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_a_split_knows_whether_its_rows_had_gaps(kind):
    X, y = varied_table(1)
    tree = tree_of_kind(kind, X, y)
    X = X[tree._bag.counts() > 0] if kind == "member" else X
    gaps, view = tree.decision_path(X).T @ X.isna().to_numpy(int), tree.tree_
    expected = (gaps[np.arange(view.node_count), view.feature] > 0) & (view.feature >= 0)
    assert expected.any()
    assert np.array_equal(view.saw_missing, expected)


def test_absent_classes_are_listed_only_if_asked_for():
    tree = fitted([1, 2, 3], list("abc"))
    assert "(1 row; a: 1)" in bosco.export_text(tree)
    assert "(1 row; a: 1, b: 0, c: 0)" in bosco.export_text(tree, show_weights=True)


def test_a_multiway_question_is_one_level():
    lines = bosco.export_text(fitted(*weather(), multiway=True, criterion="entropy"))
    top = [line[5:] for line in lines.splitlines() if line.startswith("|---")]
    assert sorted(top) == ["outlook is overcast", "outlook is rain", "outlook is sunny"]
    assert lines.count("class:") == 5


def test_a_member_shows_rows_and_draws():
    member = bosco.RandomForestRegressor(1, random_state=0).fit(np.zeros((50, 1)), np.ones(50))[0]
    assert bosco.export_text(member) == f"|--- value: 1 ({member.tree_.n_node_samples[0]} rows, 50 draws)\n"


def test_leaves_with_a_large_offset_differ():
    tree = bosco.DecisionTreeRegressor().fit([[0], [1]], [1.7e9, 1.7e9 + 0.5])
    assert "value: 1700000000.5 " in bosco.export_text(tree)


def test_any_depth_prints_and_folds():
    tree = fitted(np.arange(1200), np.arange(1200) % 2)
    assert bosco.export_text(tree, spacing=1).count("class:") == 1200
    assert "... 1,199 leaves (1,199 rows)" in bosco.export_text(tree, max_depth=0)
    assert len(bosco.rules(tree)["rule"]) == bosco.export_graphviz(tree).count("p = 1.00") == 1200
    assert len(bosco.explain(tree, [1199]).steps) == 1199


@pytest.mark.parametrize("show", [bosco.export_text, bosco.export_graphviz, bosco.rules])
def test_only_fitted_single_trees_are_shown(show):
    with pytest.raises(NotFittedError):
        show(bosco.DecisionTreeClassifier())
    with pytest.raises(TypeError, match=r"estimators_\[0\]"):
        show(bosco.RandomForestClassifier(2).fit(*blobs()))


@pytest.mark.parametrize("option", [{"max_depth": -1}, {"decimals": 1.5}, {"spacing": 0}, {"max_levels": 0}])
def test_bad_options_are_refused(option):
    with pytest.raises(ValueError, match="must be a whole number"):
        bosco.export_text(fitted(pd.DataFrame({"x": [0, 1]}), [0, 1]), **option)


def test_shares_that_a_constraint_has_moved_are_not_given_as_counts():
    tree = fitted(*blobs(), monotonic_cst=[1, 1])
    assert ";" not in bosco.export_text(tree)
    assert bosco.explain(tree, [0, 0]).counts is None
