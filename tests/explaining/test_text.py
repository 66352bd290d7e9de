import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import bosco
from lessons import KINDS, blobs, fitted, tree_of_kind, varied_table, weather


def answers(tree, **options):
    lines = [line.split("--- ")[1] for line in bosco.export_text(tree, **options).splitlines()]
    return [line for line in lines if not line.startswith(("class:", "value:"))]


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


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ([0.001, 0.002, 0.003, 0.004], "aabb", ["x <= 0.0025", "x > 0.0025"]),
        ([1, 2, 8, 9, np.nan], "aabba", ["x <= 5 or missing", "x > 5"]),
        ([7, 7, np.nan, np.nan], "aabb", ["x is not missing", "x is missing"]),
        (list("abcabc"), "101101", ["x is b", "x in {a, c}"]),
        (["a", "b", None], "001", ["x is not missing", "x is missing"]),
        ([False, True, True], "abb", ["x is False", "x is True"]),
        ([date(2024, 1, 1), date(2024, 1, 4)], "ab", ["x <= 2024-01-02", "x > 2024-01-02"]),
        (pd.to_datetime(["2024-01-01", "2024-01-02"]), "ab", ["x <= 2024-01-01", "x > 2024-01-01"]),
        (["a, b", "missing", "missing"], "abb", ["x is 'a, b'", "x is 'missing'"]),
    ],
)
def test_conditions_are_put_in_the_users_terms(x, y, expected):
    assert sorted(answers(fitted(x, list(y)), decimals=2)) == sorted(expected)


def test_missing_values_are_worded_for_the_columns_that_had_them(tmp_path):
    X = pd.DataFrame({"a": [0, 0, 0, 0, 0, 1, 1, 1, 1], "b": [1, 1, 1, 1, 9, 1, np.nan, 9, 9]})
    tree = fitted(X, list("pppppqqrr"), ccp_alpha=1e-9)
    bosco.save(tree, tmp_path / "tree.bosco")
    for same in (tree, pickle.loads(pickle.dumps(tree)), bosco.load(tmp_path / "tree.bosco")):
        assert answers(same) == ["a <= 0.5", "a > 0.5", "b <= 5 or missing", "b > 5"]
    assert answers(tree, show_missing=True) == ["a <= 0.5 or missing", *answers(tree)[1:]]
    assert answers(tree, show_missing=False) == ["a <= 0.5", "a > 0.5", "b <= 5", "b > 5"]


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


def test_long_lists_of_levels_are_shortened_unless_asked_for():
    tree = fitted([f"k{n:02}" for n in range(20)] * 2, [n % 2 for n in range(40)])
    assert "x in {k01, k03, k05, k07, k09, k11, ... 4 more}" in answers(tree)[0]
    assert "k19" in answers(tree, max_levels=None)[0]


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


def test_timestamps_are_bare_dates_only_where_the_whole_day_is_on_one_side():
    for later, expected in [("2024-01-21", "x <= 2024-01-11"), ("2024-01-02", "x <= 2024-01-01 15:00")]:
        assert (
            answers(fitted(pd.to_datetime(["2024-01-01 06:00", later], format="ISO8601"), [0, 1]))[0]
            == expected
        )
