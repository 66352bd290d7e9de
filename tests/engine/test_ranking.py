import numpy as np
import pytest
import scipy.sparse

import bosco
from bosco.engine import ranking
from bosco.engine.ranking import dense
from bosco.fitting import planning

RNG = np.random.default_rng(0)
COLUMNS = {
    "continuous": lambda n: RNG.normal(size=n),
    "whole": lambda n: RNG.integers(-5, 300, n).astype(float),
    "one byte exactly": lambda n: np.arange(n) % 256.0,
    "mostly zeros of both signs": lambda n: RNG.normal(size=n) * (RNG.random(n) < 0.2),
    "neighbouring floats": lambda n: RNG.choice([-1, 1], n) * (1 + RNG.integers(0, 500, n) * 2.0**-52),
    "extremes": lambda n: RNG.choice([-np.inf, -1e308, -5e-324, 0, 5e-324, 2.0**63, np.inf], n),
    "constant": lambda n: np.full(n, 0.5),
}


def table_with_gaps(n_rows, share):
    X = np.column_stack([make(n_rows) for make in COLUMNS.values()])
    return np.where(RNG.random(X.shape) < share, RNG.choice([np.nan, -np.nan], X.shape), X)


@pytest.mark.parametrize("n_rows", [1, 40, 1000, 70_000])
@pytest.mark.parametrize("missing", [0, 0.1, 1])
def test_ranks_are_those_of_numpy(n_rows, missing):
    X = table_with_gaps(n_rows, missing)
    table, _ = ranking.rank_table(X, np.zeros(X.shape[1], np.int32), n_threads=2)
    for x, column in zip(X.T, table.columns, strict=True):
        values, ranks = np.unique(x, return_inverse=True)
        cells = table.cells[column["start"] :][: n_rows * column["width"]].reshape(n_rows, -1)
        assert np.array_equal(cells @ 256 ** np.arange(column["width"]), ranks)
        assert np.array_equal(
            table.values[column["first_value"] :][: column["n_values"]], values[~np.isnan(values)]
        )
        assert column["width"] == 1 + (ranks.max() >= 256) + (ranks.max() >= 65536)


def test_sparse_ranks_leave_a_place_for_zero():
    X = table_with_gaps(300, 0.1)
    table, _ = ranking.rank_table(scipy.sparse.csr_array(X), np.zeros(X.shape[1], np.int32), n_threads=1)
    for index, column in enumerate(table.columns):
        entries = slice(*table.sparse.column_starts[index : index + 2])
        ranks = np.full(300, column["common"])
        ranks[table.sparse.rows[entries]] = table.sparse.ranks[entries]
        assert np.array_equal(ranks, np.unique(np.append(X[:, index], 0), return_inverse=True)[1][:-1])


@pytest.mark.parametrize(
    "model",
    [
        bosco.RandomForestClassifier(6, max_depth=3, n_jobs=3, random_state=0),
        bosco.ExtraTreesRegressor(3, max_features=9, categorical_features=[1, 8], random_state=0),
        bosco.RandomForestRegressor(2, max_features=0.6, max_samples=0.5, random_state=0),
        bosco.DecisionTreeClassifier(
            criterion="gain_ratio", max_features=5, max_leaf_nodes=9, random_state=0
        ),
        bosco.DecisionTreeRegressor(max_features=4, ccp_alpha="cv", categorical_features=[1], random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_ranking_columns_when_they_are_drawn_gives_the_same_model(model, monkeypatch):
    X, y = np.hstack([table_with_gaps(80, 0.1 * (turn % 2)) for turn in range(200)]), np.arange(80) % 3
    asked, rank_now = [], dense.DenseRanker.rank_now
    monkeypatch.setattr(dense.DenseRanker, "rank_now", lambda *args: asked.append(1) or rank_now(*args))
    monkeypatch.setattr(planning, "_draws_few_columns", lambda *_: False)
    expected = bosco.to_dict(model.fit(X, y))
    monkeypatch.setattr(planning, "_draws_few_columns", lambda *_: True)
    assert not asked
    assert bosco.to_dict(model.fit(X, y)) == expected
    assert asked


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_levels_are_ordered_by_the_target_though_columns_are_ranked_when_drawn(n_jobs, monkeypatch):
    monkeypatch.setattr(planning, "_draws_few_columns", lambda *_: True)
    y = np.arange(2000) % 2
    X = 2 * np.random.default_rng(0).integers(10, size=(2000, 30)) + y[:, None]
    forest = bosco.RandomForestClassifier(
        3, max_depth=1, categorical_features=list(range(30)), n_jobs=n_jobs, random_state=0
    )
    assert [tree.score(X, y) for tree in forest.fit(X, y).estimators_] == [1, 1, 1]
