"""Every way of predicting against a plain walk through the trees' conditions."""

import numpy as np
import pytest

import bosco
from bosco.estimators.base import model_of
from bosco.model import branches, chunks
from tables import awkward_columns, target_for


def plain_walk(nodes, matrix):
    at = np.zeros(len(matrix), int)
    for node in np.flatnonzero(nodes.children_left >= 0):
        left, right = branches(nodes, node)
        here, values = at == node, matrix[:, left.index]
        assert np.array_equal(left.holds(values), ~right.holds(values))
        at[here] = np.where(left.holds(values), nodes.children_left[node], nodes.children_right[node])[here]
    return at


@pytest.mark.parametrize("categories", [None, [0]])
@pytest.mark.parametrize(
    "estimator",
    [
        bosco.DecisionTreeRegressor(),
        bosco.DecisionTreeClassifier(multiway=True, min_samples_leaf=2),
        bosco.RandomForestRegressor(5, random_state=0),
        bosco.ExtraTreesClassifier(5, max_depth=6, random_state=0),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_batches_chunks_and_single_rows_agree_with_the_conditions(estimator, categories, monkeypatch):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, 15, 900), awkward_columns(rng, 900, missing=True)])
    y = target_for(rng, "gini", np.sin(np.nan_to_num(X, posinf=1, neginf=0) * 3))
    X[800:, 0] += 5  # levels that training never sees
    estimator.set_params(categorical_features=categories).fit(X[:600], y[:600])
    model = model_of(estimator)
    matrix, members = model.schema.encode(X), getattr(estimator, "estimators_", [estimator])
    expected = np.mean([tree.tree_.value[plain_walk(tree.tree_, matrix), 0] for tree in members], axis=0)
    answers = model.answers(matrix)
    np.testing.assert_allclose(answers, expected, rtol=1e-14)
    assert np.array_equal(np.vstack([model.answers(row[None]) for row in matrix]), answers)
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 37)
    assert np.array_equal(model.answers(np.asfortranarray(matrix)), answers)
