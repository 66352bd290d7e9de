"""Every node of a tree against the brute-force oracle, with each way of searching forced in turn."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given

from bosco.engine.ranking import dense, rank_table
from conftest import STRATEGIES
from oracle import check_every_node, splits
from tables import CRITERIA, awkward_columns, generators, target_for, tree_for, weights_for

every_criterion = pytest.mark.parametrize("criterion", CRITERIA)


@every_criterion
@given(rng=generators)
def test_every_node_has_the_best_split(strategy, criterion, rng):
    X = awkward_columns(
        rng, rng.integers(20, 50 if criterion == "absolute_error" else 110), missing=rng.random() < 0.5
    )
    y, w = target_for(rng, criterion, X, rng.choice([1, 1, 2])), weights_for(rng, len(X))
    limits = [{}, {"min_samples_leaf": 4}, {"min_weight_fraction_leaf": 0.07}][rng.integers(3)]
    check_every_node(tree_for(criterion, **limits).fit(X, y, w), X, y, w)


@pytest.mark.parametrize("criterion", CRITERIA[:-1])
@pytest.mark.parametrize("seed", range(3))
def test_large_nodes_have_the_best_split(criterion, seed):
    rng = np.random.default_rng(seed)
    X = awkward_columns(rng, 900, missing=seed == 1)
    y, w = target_for(rng, criterion, X), rng.uniform(0.001, 2, len(X)) if seed else None
    assert check_every_node(tree_for(criterion, max_depth=2).fit(X, y, w), X, y, w) >= 2


@every_criterion
@given(rng=generators)
def test_every_subset_of_few_levels_is_tried(criterion, rng):
    n_rows = rng.integers(20, 60)
    X = np.column_stack(
        [rng.integers(0, 6, n_rows), rng.integers(0, 3, n_rows), rng.normal(size=n_rows).round(1)]
    )
    X[rng.random(X.shape) < rng.choice([0, 0.15])] = np.nan
    y, w = target_for(rng, criterion, np.sin(X * 7), rng.choice([1, 2])), weights_for(rng, n_rows)
    tree = tree_for(criterion, categorical_features=[0, 1], min_samples_leaf=rng.choice([1, 3]))
    check_every_node(tree.fit(X, y, w), X, y, w)


@pytest.mark.parametrize("criterion", CRITERIA[:-1])
def test_ordering_many_levels_finds_the_best_subset(strategy, criterion):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 11, (150, 1)).astype(float)
    X[:9] = np.nan
    y, w = rng.integers(0, 2, 150) + (criterion == "poisson"), rng.uniform(0.1, 1, 150)
    assert (
        check_every_node(tree_for(criterion, categorical_features=[0], max_depth=1).fit(X, y, w), X, y, w)
        == 1
    )


@every_criterion
@pytest.mark.parametrize("splitter", ["best", "random"])
@given(rng=generators)
def test_every_strategy_grows_the_same_tree(use_strategy, criterion, splitter, rng):
    X = awkward_columns(rng, rng.choice([200, 3000]), missing=rng.random() < 0.5)
    y, w = target_for(rng, criterion, X), [None, rng.uniform(0.1, 1, len(X))][rng.integers(2)]
    tree, trees = (
        tree_for(criterion, splitter=splitter, max_features=rng.choice([2, None]), random_state=0),
        [],
    )
    for name in STRATEGIES:
        use_strategy(name)
        trees.append(splits(tree.fit(X, y, w)))
    assert all(other == trees[0] for other in trees)


@pytest.mark.parametrize("n_rows", [200, 70_000])
def test_reading_the_table_by_row_grows_the_same_tree(n_rows, monkeypatch):
    rng = np.random.default_rng(0)
    X = np.hstack([awkward_columns(rng, n_rows, missing=True) for _ in range(3)])
    y, tree = target_for(rng, "gini", X), tree_for("gini")
    expected = splits(tree.fit(X, y))
    monkeypatch.setattr(dense, "CACHED_BYTES", 0)
    assert rank_table(X, np.zeros(X.shape[1], np.int32), 1)[0].row_bytes > 0
    assert splits(tree.fit(X, y)) == expected


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@given(rng=generators)
def test_borrowing_the_values_grows_the_same_tree(order, dtype, rng):
    X = np.column_stack([rng.integers(0, 60, 300), awkward_columns(rng, 300, missing=rng.random() < 0.5)])
    y, tree = target_for(rng, "squared_error", X), tree_for("squared_error", categorical_features=None)
    with np.errstate(over="ignore"):
        X = X.astype(dtype, order)
    expected = pickle.dumps(tree.fit(X, y))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dense, "BORROWED_CELLS", 0)
        assert len(rank_table(X, np.zeros(X.shape[1], np.int32), 1, borrows=True)[0].values) < len(X)
        assert pickle.dumps(tree.fit(X, y)) == expected


def test_many_columns_of_noise_fill_the_list_of_open_buckets(use_strategy):
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.normal(size=(120, 3)), 100, axis=1), rng.normal(size=120)
    use_strategy("buckets")
    tree = tree_for("squared_error").fit(X, y)
    assert set(tree.tree_.feature) == {-2, 0, 100, 200}
    assert np.array_equal(tree.apply(X), tree_for("squared_error").fit(X[:, ::100], y).apply(X[:, ::100]))


@every_criterion
@pytest.mark.parametrize("seed", [None, 3])
@given(rng=generators)
def test_repeating_rows_or_scaling_weights_keeps_the_splits(criterion, seed, rng):
    X = awkward_columns(rng, 150, missing=True)
    y, w = target_for(rng, criterion, X), rng.integers(0, 4, len(X))
    w[0] = 1
    tree = tree_for(criterion, random_state=seed)
    expected = splits(tree.fit(X, y, w))
    assert splits(tree.fit(X.repeat(w, axis=0), y.repeat(w))) == expected
    for scale in (0.01, 1 / 3, 1e-200, 1e200):
        assert splits(tree.fit(X, y, w * scale)) == expected
    # No unit makes these whole, so rounding differs between the two fits.
    uneven = np.array([0.3, 0.7, 1.1, 1.3])[w]
    assert splits(tree.fit(X, y, uneven)) == splits(tree.fit(X, y, uneven * 0.37))


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
@given(rng=generators)
def test_shifting_or_scaling_the_target_keeps_the_splits(strategy, criterion, rng):
    X = awkward_columns(rng, 300)
    y = np.round(target_for(rng, criterion, X) * 64) / 64  # stays exact beside 1e12
    expected = splits(tree_for(criterion).fit(X, y))
    for changed in (y + 1e12, y * 1e-160, y * 1e160, y * -0.1):
        assert splits(tree_for(criterion).fit(X, changed)) == expected


@every_criterion
@pytest.mark.parametrize("splitter", ["best", "random"])
@given(rng=generators)
def test_sparse_input_grows_the_same_tree(criterion, splitter, rng):
    X = np.hstack([awkward_columns(rng, 400, missing=True) for _ in range(4)])
    X[rng.random(X.shape) < rng.choice([0, 0.5, 0.9, 0.99], X.shape[1])] = 0
    y, w = target_for(rng, criterion, X), [None, rng.uniform(0.1, 1, len(X))][rng.integers(2)]
    tree = tree_for(
        criterion, splitter=splitter, max_features=3, random_state=0, min_samples_leaf=rng.choice([1, 3])
    )
    expected, leaves = splits(tree.fit(X, y, w)), tree.apply(X)
    assert splits(tree.fit(scipy.sparse.csr_array(X), y, w)) == expected
    assert np.array_equal(tree.apply(scipy.sparse.csc_array(X)), leaves)
    assert np.array_equal(np.bincount(leaves)[leaves], tree.tree_.n_node_samples[leaves])
