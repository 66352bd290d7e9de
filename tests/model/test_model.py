"""Every way of predicting against a plain walk through the trees' conditions."""

import pickle

import numpy as np
import pytest
import scipy.sparse

import bosco
from bosco.engine.growing import grower
from bosco.engine.predicting import coding
from bosco.engine.predicting.routing import Chunk
from bosco.engine.predicting.traversal import new_traversal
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
    answers = model.predict_values(matrix)
    np.testing.assert_allclose(answers, expected, rtol=1e-14)
    assert np.array_equal(np.vstack([model.predict_values(row[None]) for row in matrix]), answers)
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 37)
    assert np.array_equal(model.predict_values(np.asfortranarray(matrix)), answers)


def unaligned(X):
    moved = np.empty(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    moved[:] = X
    return moved


LAYOUTS = {
    "by row": np.ascontiguousarray,
    "by column": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "big-endian": lambda X: X.astype(">f8"),
    "every other column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "backwards": lambda X: X[::-1].copy()[::-1],
    "unaligned": unaligned,
    "sparse": scipy.sparse.csc_array,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("n_trees", "width"), [(1, 1), (1, 7), (2, 30), (9, 7)])
def test_any_layout_in_any_chunks_gives_the_conditions_leaves(layout, n_trees, width, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 40, (1500, width)) * np.where(rng.random((1500, width)) < 0.1, np.nan, 0.5)
    forest = bosco.RandomForestClassifier(n_trees, random_state=0).fit(X[:700], rng.integers(0, 3, 700))
    expected = np.column_stack([plain_walk(member.tree_, X) for member in forest])
    for most in (1500, 701, 17):
        monkeypatch.setattr(chunks, "CHUNK_ROWS", most)
        given = LAYOUTS[layout](X)
        assert np.array_equal(forest.apply(given), expected)
        assert np.array_equal(forest.predict(given), forest.predict_proba(X).argmax(axis=1))


@pytest.mark.parametrize("kind", [bosco.DecisionTreeClassifier, bosco.DecisionTreeRegressor])
@pytest.mark.parametrize("heaviest", [1, 300, 70_000, 0.5])
def test_narrow_leaves_change_nothing_that_is_seen(kind, heaviest, monkeypatch):
    rng = np.random.default_rng(0)
    X, y, weights = rng.integers(0, 12, (600, 3)), rng.integers(0, 3, 600), rng.choice([1, heaviest], 600)

    def seen():
        tree = kind(random_state=0).fit(X, y, weights)
        pruned = tree.prune(X[::2], y[::-2])
        texts = [
            bosco.export_text(tree),
            bosco.export_text(pruned),
            bosco.shap_values(tree, X).values.tobytes(),
        ]
        return sum(array.nbytes for array in tree.tree_.tree.arrays), [*texts, pickle.dumps(tree)]

    wide_bytes, expected = seen()
    monkeypatch.setattr(grower, "FEW_LEAVES", 0)
    narrow_bytes, found = seen()
    assert found == expected
    assert narrow_bytes < wide_bytes


def test_narrow_impurities_and_weights_do_not_overflow_together():
    X, y = (
        np.repeat(np.arange(1500), 2)[:, None],
        np.repeat(np.arange(1500) * 2, 2) + np.tile([-12, 12], 1500),
    )
    nodes = bosco.DecisionTreeRegressor().fit(X, y).tree_
    assert nodes.tree.arrays.leaf_impurity.itemsize == 1
    assert set(nodes.impurity[nodes.children_left < 0]) == {144}
    assert nodes.impurity[0] == pytest.approx(y.var())


def test_sparse_rows_are_explained_as_dense_ones_by_a_forest_with_categories(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 5, (200, 3))
    forest = bosco.RandomForestRegressor(3, categorical_features=[0], random_state=0).fit(X, -X.sum(axis=1))
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 20)
    expected = bosco.shap_values(forest, X).values
    assert np.array_equal(bosco.shap_values(forest, scipy.sparse.csr_array(X)).values, expected)


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize("n_rows", [20, 1001])
def test_coded_steps_are_exact_on_and_beside_every_threshold(has_gaps, n_rows, monkeypatch):
    rng = np.random.default_rng(0)
    extremes = [-np.inf, -1e308, -5e-324, -0.0, 0.0, 5e-324, 1e308, np.inf]
    X = np.column_stack(
        [rng.normal(size=400).round(1), 1.7e15 + rng.integers(0, 99, 400), rng.choice(extremes, 400)]
    )
    X[rng.random(X.shape) < 0.1] = np.nan
    forest = bosco.RandomForestRegressor(5, random_state=0).fit(X, rng.normal(size=400))
    nodes = forest.estimators_[0].tree_
    rows = np.column_stack([rng.choice(nodes.threshold[nodes.feature == k], n_rows) for k in range(3)])
    rows = np.where(rng.random(rows.shape) < 0.4, rows, np.nextafter(rows, rng.choice(extremes, rows.shape)))
    rows[-1, 1] = np.nan if has_gaps else 0
    monkeypatch.setattr(coding, "NODES_PER_ROW", 1000)
    model = model_of(forest)
    assert len(new_traversal(model.packed, Chunk(rows, n_rows, 3, 1)).coding.nodes) >= nodes.node_count
    assert np.array_equal(forest.apply(rows).T, [plain_walk(tree.tree_, rows) for tree in forest])


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_a_small_tree_reads_only_its_own_columns_of_sparse_rows(dtype, monkeypatch):
    rng = np.random.default_rng(0)
    X = (rng.integers(-3, 4, (300, 2000)) * (rng.random((300, 2000)) < 0.02)).astype(dtype)
    X[7] = 0
    tree = bosco.DecisionTreeClassifier().fit(X, rng.integers(0, 3, 300))
    assert len(model_of(tree)._packed_for_sparse[1]) < 300
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 37)
    assert np.array_equal(tree.apply(scipy.sparse.csr_array(X)), plain_walk(tree.tree_, X.astype(float)))
