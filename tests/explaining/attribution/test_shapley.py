from itertools import product
from math import factorial

import numpy as np
import pytest
import scipy.sparse

import bosco
from bosco.model import branches
from oracle import answers
from random_models import random_case
from tables import regression_table


def brute_force(tree, row):
    """The definition: each column's mean effect over all the orders in which columns can become known."""
    view, width = tree.tree_, len(row)
    inner = np.flatnonzero(view.children_left >= 0)
    lefts = {node: branches(view, node)[0].holds(row[[view.feature[node]]])[0] for node in inner}

    def expected(node, known):
        children = [view.children_left[node], view.children_right[node]]
        if children[0] < 0:
            return view.value[node].ravel()
        if known[view.feature[node]]:
            return expected(children[0 if lefts[node] else 1], known)
        below = [expected(child, known) for child in children]
        return np.average(below, axis=0, weights=view.weighted_n_node_samples[children])

    worth = {known: expected(0, known) for known in product([0, 1], repeat=width)}
    values = np.zeros((width, view.value[0].size))
    for known, column in product(worth, range(width)):
        if not known[column]:
            chance = factorial(sum(known)) * factorial(width - sum(known) - 1) / factorial(width)
            values[column] += chance * (worth[(*known[:column], 1, *known[column + 1 :])] - worth[known])
    return values


SMALL = {"max_depth": 6, "random_state": 0}
FOREST = {"n_estimators": 3, **SMALL}
MODELS = {
    "tree": (bosco.DecisionTreeRegressor(**SMALL), lambda y: y),
    "multiway": (bosco.DecisionTreeRegressor(max_depth=3, multiway=True), lambda y: y),
    "pruned": (bosco.DecisionTreeClassifier(ccp_alpha=0.01), lambda y: np.digitize(y, [0, 2])),
    "two classes": (bosco.DecisionTreeClassifier(**SMALL), lambda y: y > 1),
    "forest": (bosco.RandomForestRegressor(**FOREST), lambda y: y),
    "four classes": (bosco.RandomForestClassifier(**FOREST), lambda y: np.digitize(y, [0, 1, 2])),
    "two outputs": (bosco.ExtraTreesRegressor(**FOREST), lambda y: np.c_[y, y**2]),
    "two labels": (bosco.RandomForestClassifier(**FOREST), lambda y: np.c_[y > 0, y > 2]),
}


@pytest.mark.parametrize("name", MODELS)
def test_values_are_the_shapley_values(name):
    (model, target), (X, y) = MODELS[name], regression_table()
    model.fit(X, target(y), sample_weight=np.arange(len(y)) % 4)
    result, trees = bosco.shap_values(model, X), getattr(model, "estimators_", [model])
    matrix = trees[0].tree_.model.schema.encode(X)
    for row in (0, 17, 63, 64, 149):
        right = np.mean([brute_force(tree, matrix[row]) for tree in trees], axis=0)
        np.testing.assert_allclose(result.values[row].reshape(right.shape), right, atol=1e-12)
    np.testing.assert_allclose(
        result.base_values + result.values.sum(axis=1), answers(model, X), atol=1e-9, rtol=0
    )


def awkward_fits():
    rng, steps = np.random.default_rng(1), np.arange(1200.0)
    X, y = rng.normal(size=(300, 5)), rng.normal(size=300)
    hard = bosco.RandomForestClassifier(5, voting="hard", max_depth=3)
    rising = {"monotonic_cst": [1, 0, 0, 0, 0]}
    return {
        "depth 1199": (bosco.DecisionTreeRegressor(), steps[:, None], steps % 2),
        "150 columns on a path": (bosco.DecisionTreeRegressor(), np.eye(150), 1.05 ** steps[:150]),
        "one leaf": (bosco.DecisionTreeRegressor(), X, np.full(300, 3.0)),
        "one class": (bosco.DecisionTreeClassifier(), X, np.zeros(300)),
        "100 classes": (bosco.RandomForestClassifier(3), X, np.arange(300) % 100),
        "hard votes": (hard, X, np.digitize(y, [-1, 0.2])),
        "hard votes on two labels": (hard, X, np.c_[y > 0, np.digitize(y, [-1, 0.2])]),
        "rising": (bosco.RandomForestRegressor(3, **rising), X, y + X[:, 0]),
        "rising chance": (bosco.RandomForestClassifier(3, **rising), X, y + X[:, 0] > 0),
        "medians": (bosco.DecisionTreeRegressor(criterion="absolute_error", max_depth=4), X, y),
        "sparse": (bosco.RandomForestRegressor(3), scipy.sparse.csc_array(X * (X > 0)), y),
    }


@pytest.mark.parametrize("name", awkward_fits())
def test_values_add_up_to_the_prediction(name):
    model, X, y = awkward_fits()[name]
    result = bosco.shap_values(model.set_params(random_state=0).fit(X, y), X)
    np.testing.assert_allclose(
        result.base_values + result.values.sum(axis=1), answers(model, X), atol=1e-9, rtol=0
    )


def test_an_offset_in_the_target_costs_no_digits():
    X, y = regression_table()
    plain, offset = (bosco.DecisionTreeRegressor().fit(X, np.round(y) + shift) for shift in (0, 1e12))
    np.testing.assert_allclose(
        bosco.shap_values(offset, X).values, bosco.shap_values(plain, X).values, atol=1e-9
    )


def test_a_row_has_the_same_bits_on_any_threads_and_in_any_company():
    X, y = regression_table()
    forest = bosco.RandomForestRegressor(5, random_state=0, n_jobs=1).fit(X, y)
    alone = bosco.shap_values(forest, X).values
    assert np.array_equal(bosco.shap_values(forest.set_params(n_jobs=3), X).values, alone)
    assert np.array_equal(bosco.shap_values(forest, X[70:71]).values, alone[70:71])


def test_the_shap_package_takes_the_result():
    X, y = regression_table()
    result = bosco.shap_values(bosco.DecisionTreeClassifier().fit(X, np.where(y > 1, "yes", "no")), X)
    explanation = result.to_shap()
    assert np.array_equal(explanation[:, :, "yes"].values, result.values[:, :, 1])
    assert explanation.display_data[:, 2].tolist() == X.few.fillna("missing").tolist()


@pytest.mark.parametrize("seed", range(24))
def test_random_models_add_up_on_unseen_levels_gaps_and_thresholds(seed):
    model, rows = random_case(seed)
    result, right = bosco.shap_values(model, rows), answers(model, rows)
    found = result.base_values + result.values.sum(axis=1)
    np.testing.assert_allclose(found, right, rtol=0, atol=1e-12 * np.abs(right).max())
