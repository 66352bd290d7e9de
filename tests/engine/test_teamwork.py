"""One tree on several threads."""

import pickle

import numpy as np
import pytest
import scipy.sparse

from bosco.engine.growing import teamwork
from bosco.estimators.base import model_of
from bosco.fitting import planning
from oracle import splits
from tables import awkward_columns, target_for, tree_for

CASES = [
    ("gini", {}),
    ("gini", {"random_state": 0, "max_features": 3, "min_weight_fraction_leaf": 0.001}),
    ("gini", {"categorical_features": [0], "multiway": True}),
    ("gini", {"categorical_features": [0], "splitter": "random", "random_state": 1}),
    ("gain_ratio", {"categorical_features": [0], "min_impurity_decrease": 1e-4}),
    ("squared_error", {"random_state": 2}),
    ("squared_error", {"monotonic_cst": [0, 1] + [0] * 10, "max_depth": 9}),
    ("poisson", {"min_samples_leaf": 3, "categorical_features": [0]}),
    ("absolute_error", {"random_state": 3}),
]


@pytest.fixture(autouse=True)
def n_gifts(monkeypatch):
    """Small trees are shared too, and the first thread waits for another to be ready."""
    gifts, give, finish = [], teamwork._give, teamwork._Team.finish

    def finish_in_company(team, grower, piece):
        with team.changed:
            team.changed.wait_for(lambda: team.idle or gifts, 60)
        finish(team, grower, piece)

    monkeypatch.setattr(planning, "FORKED_CELLS", 0)
    monkeypatch.setattr(teamwork, "_give", lambda *works: gifts.append(1) or give(*works))
    monkeypatch.setattr(teamwork._Team, "finish", finish_in_company)
    return gifts


def table(criterion, n_outputs=1):
    rng = np.random.default_rng(0)
    columns = [awkward_columns(rng, 1900, missing=turn == 1) for turn in range(6)]
    X = np.column_stack([rng.integers(0, 14, 1900), *columns])[:, :12]
    return X, target_for(rng, criterion, X, n_outputs)


def assert_same_arrays(tree, X, y, weights, n_gifts):
    alone = model_of(tree.set_params(n_jobs=1).fit(X, y, weights)).trees[0].arrays
    for n_jobs in 2, 5:
        n_gifts.clear()
        together = model_of(tree.set_params(n_jobs=n_jobs).fit(X, y, weights)).trees[0].arrays
        assert n_gifts
        for found, wanted in zip(together, alone, strict=True):
            assert (found.dtype, found.tobytes()) == (wanted.dtype, wanted.tobytes())


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("criterion", "parameters"), CASES)
def test_any_number_of_threads_gives_the_same_arrays(criterion, parameters, is_weighted, n_gifts):
    X, y = table(criterion)
    weights = np.random.default_rng(1).uniform(0, 2, len(y)) if is_weighted else None
    assert_same_arrays(tree_for(criterion, **parameters), X, y, weights, n_gifts)


@pytest.mark.parametrize("criterion", ["entropy", "squared_error"])
@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.csr_array])
def test_several_outputs_and_sparse_rows(criterion, layout, n_gifts):
    X, y = table(criterion, 2)
    assert_same_arrays(tree_for(criterion, random_state=0), layout(X), y, None, n_gifts)


def test_repeating_rows_in_place_of_weights_keeps_a_seeded_tree():
    (X, y), tree = table("gini"), tree_for("gini", random_state=0, n_jobs=2)
    counts = np.arange(len(y)) % 3 + 1
    assert splits(tree.fit(X, y, counts)) == splits(tree.fit(X.repeat(counts, 0), y.repeat(counts)))


def test_levels_that_outgrow_their_room_are_listed_whole(n_gifts):
    rng = np.random.default_rng(0)
    X, y = np.column_stack([rng.permutation(6000) // 2 for _ in range(3)]), rng.normal(size=6000)
    tree = tree_for("squared_error", categorical_features=[0, 1, 2])
    alone = tree.set_params(n_jobs=1).fit(X, y).tree_.tree
    assert len(alone.arrays.subset_levels) > 2 * len(y)
    assert pickle.dumps(tree.set_params(n_jobs=2).fit(X, y).tree_.tree.arrays) == pickle.dumps(alone.arrays)
    assert n_gifts
