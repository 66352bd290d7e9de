"""Single trees: worked examples with known answers, and inputs on which other libraries go wrong."""

import enum

import numpy as np
import pandas as pd
import pytest

from bosco import DecisionTreeClassifier, DecisionTreeRegressor
from lessons import blobs, students
from tables import CRITERIA, awkward_columns, target_for, tree_for


def column(*values):
    return np.array(values, float)[:, None]


def test_gini_gain_of_ten_students():
    nodes = DecisionTreeClassifier(max_depth=1).fit(*students()).tree_
    assert nodes.threshold[0] == 5
    assert nodes.impurity == pytest.approx([0.48, 0.32, 0])
    assert nodes.compute_feature_importances(normalize=False) == pytest.approx([0.32])


def test_a_regression_leaf_predicts_its_mean():
    assert DecisionTreeRegressor().fit(np.zeros((5, 1)), [6, 7, 7, 8, 9]).predict([[0]]) == [7.4]


def test_entropy_is_in_bits():
    assert DecisionTreeClassifier(criterion="entropy").fit(column(0, 1), [0, 1]).tree_.impurity.tolist() == [
        1,
        0,
        0,
    ]


def test_the_lessons_depth_two_tree():
    X, y = blobs()
    nodes = DecisionTreeClassifier(max_depth=2).fit(X, y).tree_
    assert nodes.feature[[0, 1, 4]].tolist() == [0, 0, 1]
    assert nodes.threshold[[0, 1, 4]] == pytest.approx([0.3146, -0.4205, 3.6481], abs=5e-5)
    counts = nodes.value[:, 0] * nodes.n_node_samples[:, None]
    np.testing.assert_allclose(counts[[2, 3, 5, 6]], [[84, 3], [14, 6], [1, 90], [1, 1]])


@pytest.mark.parametrize(
    "values",
    [
        (20250103, 20250103, 20250104, 20250104),
        (1e-9, 2e-9, 3e-9, 4e-9),
        (1, 1, np.nextafter(1, 2), 2),
        (0, 0, 5e-324, 5e-324),
        (1.6e308, 1.6e308, 1.7e308, 1.7e308),
        (1, 2, np.inf, np.inf),
        (-np.inf, -np.inf, 1, 2),
        (-np.inf, -np.inf, np.inf, np.inf),
    ],
)
def test_any_two_numbers_can_be_parted_by_a_finite_threshold(values):
    tree = DecisionTreeClassifier().fit(column(*values), [0, 0, 1, 1])
    assert tree.get_n_leaves() == 2
    assert np.isfinite(tree.tree_.threshold[0])
    assert tree.predict(column(*values, tree.tree_.threshold[0])).tolist() == [0, 0, 1, 1, 0]


def test_a_constant_target_is_one_leaf():
    tree = DecisionTreeRegressor().fit(column(*range(50)), np.full(50, 1234.56))
    assert (tree.get_n_leaves(), tree.tree_.impurity[0], tree.predict([[0]])[0]) == (1, 0, 1234.56)


def test_a_large_offset_does_not_cancel():
    tree = DecisionTreeRegressor().fit(column(*range(8)), 1.7e9 + np.repeat([0, 1], 4))
    assert (tree.get_n_leaves(), tree.tree_.impurity[0]) == (2, 0.25)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("weighing", ["none", "small", "uneven"])
def test_ties_go_to_the_first_column(strategy, criterion, weighing):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 1))
    w = {"none": None, "small": np.full(400, 0.01), "uneven": rng.uniform(0.1, 1, 400)}[weighing]
    assert set(
        tree_for(criterion).fit(np.hstack([x, -x]), target_for(rng, criterion, x), w).tree_.feature
    ) == {-2, 0}


def test_ties_go_to_the_lowest_threshold(strategy):
    assert (
        DecisionTreeClassifier().fit(column(*range(300)), np.repeat([0, 1, 0], 100)).tree_.threshold[0]
        == 99.5
    )


def test_a_tree_without_a_seed_is_always_the_same():
    assert {
        DecisionTreeClassifier().fit([[0, 0], [1, 1]], [0, 1]).predict([[0, 1]])[0] for _ in range(20)
    } == {0}


def test_being_missing_is_a_split_of_its_own():
    tree = DecisionTreeClassifier().fit(column(7, 7, np.nan, np.nan), [0, 0, 1, 1])
    assert tree.predict(column(7, np.nan, np.inf, -np.inf)).tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize(("weights", "expected"), [([1, 1, 1], 0), ([1, 1, 5], 1)])
def test_missing_and_unseen_values_take_the_heavier_side_if_none_were_seen(weights, expected):
    assert DecisionTreeClassifier().fit(column(0, 1, 2), [0, 0, 1], weights).predict([[np.nan]]) == [expected]
    tree = DecisionTreeClassifier().fit([["a"], ["b"], ["c"]], [0, 0, 1], weights)
    assert tree.predict([["new"], [None]]).tolist() == [expected, expected]


def test_a_split_stays_though_both_sides_predict_one_class():
    tree = DecisionTreeClassifier(max_depth=1).fit(np.repeat([[0], [1]], 5, axis=0), [0] * 8 + [1] * 2)
    assert tree.predict_proba([[0], [1]])[:, 1].tolist() == [0, 0.4]


def test_depth_needs_no_recursion():
    X = column(*range(1200))
    tree = DecisionTreeClassifier().fit(X, X[:, 0] % 2)
    assert (tree.get_depth(), tree.score(X, X[:, 0] % 2)) == (1199, 1)


@pytest.mark.parametrize("n_rows", [1, 5])
def test_one_row_or_one_class(n_rows):
    tree = DecisionTreeClassifier().fit(column(*range(n_rows)), ["only"] * n_rows)
    assert (tree.predict([[9]]).tolist(), tree.predict_proba([[9]]).tolist()) == (["only"], [[1]])


def test_constant_columns_use_up_no_tries():
    X = np.zeros((40, 50))
    X[:, 17] = np.arange(40)
    y = np.arange(40) // 3 % 2
    assert DecisionTreeClassifier(max_features=1).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("n_levels", [3, 300])
def test_categories_have_no_cap(criterion, n_levels):
    X, y = (
        [[f"level {level}"] for level in range(n_levels)] * 2,
        [1 + level % 3 for level in range(n_levels)] * 2,
    )
    assert tree_for(criterion).fit(X, y).predict(X).tolist() == y


def test_rare_levels_are_not_pooled():
    X, y = [["a"]] * 4 + [["b"]] * 4 + [["z"]] * 8, [0] * 4 + [10] * 4 + [5] * 8
    assert DecisionTreeRegressor().fit(X, y).predict(X).tolist() == y


def test_long_lists_of_levels_find_room():
    """Each split peels off few levels, and lists most of the others."""
    X, y = [[f"l{level:03}"] for level in range(60)], 3.0 ** np.arange(60)
    assert np.array_equal(DecisionTreeRegressor().fit(X, y, 9.0 ** (np.arange(60) / 8)).predict(X), y)


@pytest.mark.parametrize("n_rows", [14, 200])
def test_names_are_set_aside_unless_the_user_keeps_them(n_rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"name": [f"person {row}" for row in range(n_rows)], "sex": rng.choice(["f", "m"], n_rows)}
    )
    y = (X["sex"] == "f") ^ (rng.random(n_rows) < 0.2)
    tree = DecisionTreeClassifier().fit(X, y)
    assert (tree.set_aside_, tree.feature_importances_.tolist()) == (["name"], [0, 1])
    assert DecisionTreeClassifier(categorical_features=["name", "sex"]).fit(X, y).tree_.feature[0] == 0


def test_an_ordered_categorical_is_cut_in_its_order():
    sizes = pd.DataFrame(
        {"size": pd.Categorical(["small", "medium", "large"], ["small", "medium", "large"], True)}
    )
    assert DecisionTreeClassifier().fit(sizes, [0, 1, 0]).get_n_leaves() == 3


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("splitter", ["best", "random"])
@pytest.mark.parametrize("direction", [1, -1])
def test_monotonic_constraints_hold(criterion, splitter, direction):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(500, 3))
    y = np.exp(np.sin(3 * X[:, 0]) + direction * X[:, 0] / 2 + X[:, 1] / 2 + rng.normal(size=500) / 3)
    tree = tree_for(criterion, splitter=splitter, monotonic_cst=[direction, 0, 0], random_state=0)
    tree.fit(X, y > 1 if criterion in ("gini", "entropy") else y)
    grid = np.column_stack([np.tile(np.linspace(-3, 3, 50), 100), X[:100, 1:].repeat(50, axis=0)])
    answers = tree.predict_proba(grid)[:, 1] if hasattr(tree, "classes_") else tree.predict(grid)
    steps = direction * np.diff(answers.reshape(100, 50))
    assert steps.min() >= 0
    assert steps.max() > 0


@pytest.mark.parametrize("criterion", CRITERIA)
def test_random_cuts_fit_the_training_rows(criterion):
    rng = np.random.default_rng(2)
    X = np.column_stack([awkward_columns(rng, 300, missing=True), rng.permutation(300)])
    y = target_for(rng, criterion, X) + 1
    assert np.array_equal(tree_for(criterion, splitter="random", random_state=0).fit(X, y).predict(X), y)


def test_random_cuts_are_even_in_value_not_in_rank():
    X, y = column(*range(99), 1e6), np.arange(100)
    cuts = [
        DecisionTreeRegressor(splitter="random", random_state=seed).fit(X, y).tree_.threshold[0]
        for seed in range(100)
    ]
    assert 4e5 < np.mean(cuts) < 6e5


def test_several_outputs_keep_their_own_labels():
    y = pd.DataFrame({"colour": ["red", "red", "blue"], "size": [1, 2, 3]})
    tree = DecisionTreeClassifier().fit(column(0, 1, 2), y)
    assert tree.predict(column(2, 0)).tolist() == [["blue", 3], ["red", 1]]
    assert [table.shape for table in tree.predict_proba([[0]])] == [(1, 2), (1, 3)]


def test_class_weights_multiply_the_weights_of_rows():
    X, y = np.zeros((4, 1)), ["a", "a", "a", "b"]
    assert DecisionTreeClassifier(class_weight="balanced").fit(X, y).predict_proba([[0]])[0] == pytest.approx(
        [0.5, 0.5]
    )
    tree = DecisionTreeClassifier(class_weight={"b": 6}).fit(X, y, [1, 1, 1, 2])
    assert tree.predict_proba([[0]])[0] == pytest.approx([0.2, 0.8])


def test_the_arrays_are_read_only_and_follow_a_refit():
    tree = DecisionTreeRegressor().fit(column(0, 1), [0, 1])
    with pytest.raises(ValueError, match="read-only"):
        tree.tree_.threshold[0] = 0
    assert tree.fit(column(0, 3), [0, 1]).tree_.threshold[0] == 1.5


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_a_monotonic_split_is_judged_by_the_values_that_its_leaves_get(criterion):
    """The left side's lower median is below the right side's, but its median is not."""
    tree = tree_for(criterion, monotonic_cst=[1]).fit(column(0, 0, 1), [0, 10, 1])
    assert tree.get_n_leaves() == 1


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("of_missing", [0.5, 2, 10])
def test_no_monotonic_constraint_binds_missing_values(strategy, criterion, direction, of_missing):
    X, y = direction * column(1, 2, 3, 4, np.nan, np.nan), [1, 1, 3, 3, of_missing, of_missing]
    predicted = tree_for(criterion, monotonic_cst=[direction]).fit(X, y).predict(X)
    assert predicted.tolist() == y


@pytest.mark.parametrize("ends", [(-np.inf, 1999), (0, np.inf), (-np.inf, np.inf)])
def test_infinity_does_not_spoil_random_cuts(ends):
    X = column(ends[0], *range(1, 1999), ends[1])
    y = np.isinf(X[:, 0]) + 2 * (X[:, 0] > 1000)
    tree = DecisionTreeClassifier(splitter="random", random_state=0).fit(X, y)
    assert tree.score(X, y) == 1
    assert tree.get_depth() < 40


def test_class_weights_suit_labels_that_have_no_order():
    colours = list(enum.Enum("Colour", ["red", "blue"]))
    tree = DecisionTreeClassifier(class_weight={colours[0]: 3}).fit([[0], [0]], colours)
    assert dict(zip(tree.classes_, tree.predict_proba([[0]])[0], strict=True))[colours[0]] == 0.75
    with pytest.raises(ValueError, match="are not in class_weight"):
        tree.set_params(class_weight={"red": 3}).fit([[0], [0]], colours)
