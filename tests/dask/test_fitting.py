"""Fits on worker processes, against fits on one machine."""

import os
import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.sparse
from sklearn.base import clone

import bosco
from bosco.dask import batches, sizes
from bosco.storage.records.fields import Codec
from bosco.storage.records.tree_writing import write_trees


def table(n_rows=1200):
    """Sorted by class, so that partitions lack classes and levels, and some have an empty column."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.normal(size=n_rows), "b": random.normal(size=n_rows)})
    y = pd.Series(np.array(["low", "mid", "top"])[np.digitize(X.a + 0.3 * X.b, [-0.5, 0.5])], name="y")
    X["shop"] = [
        f"{label[0]}{number}" for label, number in zip(y, random.integers(3, size=n_rows), strict=True)
    ]
    X["late"] = X.b.where(y == "top")
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(99, size=n_rows), "D")
    order = np.argsort(y, kind="stable")
    return X.iloc[order].reset_index(drop=True), y.iloc[order].reset_index(drop=True)


def lazily(n_partitions, *frames):
    return [dd.from_pandas(frame, npartitions=n_partitions) for frame in frames]


def classifier(n_trees=20, **parameters):
    return bosco.RandomForestClassifier(n_trees, random_state=0, **parameters)


def bits(forest):
    records, _ = write_trees(forest._model, Codec(), n_threads=1)
    records["seen"] = [tree.seen for tree in forest._model.trees]
    return {name: part.tobytes() if isinstance(part, np.ndarray) else part for name, part in records.items()}


X, y = table()


def test_a_table_in_memory_gives_the_forest_of_one_machine(client, capsys):
    forest, weights = classifier(40, oob_score=True, class_weight="balanced"), np.arange(len(y)) % 3
    alone = clone(forest).fit(X, y, weights)
    assert bosco.dask.fit(forest, X, y, client, sample_weight=weights) is forest
    assert bits(forest) == bits(alone)
    assert forest.oob_score_ == alone.oob_score_
    np.testing.assert_array_equal(forest.oob_decision_function_, alone.oob_decision_function_)
    assert "40/40" in capsys.readouterr().err


def test_groups_are_drawn_as_on_one_machine(client):
    groups = np.arange(len(y)) // 5
    assert bits(bosco.dask.fit(classifier(8), X, y, groups=groups)) == bits(
        classifier(8).fit(X, y, groups=groups)
    )
    with pytest.raises(TypeError, match="in memory"):
        bosco.dask.fit(classifier(8), *lazily(3, X, y), groups=groups)


def test_warm_start_adds_the_same_trees(client):
    forest = bosco.dask.fit(classifier(5, warm_start=True), X, y).set_params(n_estimators=12)
    assert bits(bosco.dask.fit(forest, X, y)) == bits(classifier(12).fit(X, y))


def test_one_shard_gives_the_trees_of_one_machine(client):
    weights = pd.Series((np.arange(len(y)) % 3) * (X.shop != "m1") * (X.index >= 200))
    *lazy, lazy_weights = lazily(7, X, y, weights)
    forest = bosco.dask.fit(classifier(class_weight="balanced"), *lazy, sample_weight=lazy_weights)
    alone = clone(forest).fit(X, y, weights)
    assert forest._model.schema == alone._model.schema
    assert bits(forest) == bits(alone)
    assert forest[0].max_features_ == alone[0].max_features_


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_matrix])
def test_an_array_in_any_chunks(client, form):
    cells = X[["a", "b"]].to_numpy()
    lazy = da.from_array(cells, (170, 1 if form is np.asarray else 2)).map_blocks(form)
    alone = bosco.RandomForestRegressor(4, random_state=0).fit(form(cells), cells[:, 0] ** 2)
    assert bits(bosco.dask.fit(clone(alone), lazy, cells[:, 0] ** 2)) == bits(alone)


def test_shards_depend_on_neither_partitions_nor_order_of_classes(client):
    few, many = (bosco.dask.fit(classifier(), *lazily(n, X, y), shard_rows=300) for n in (1, 9))
    assert bits(few) == bits(many)
    assert many.n_shards_ == 4
    assert many.classes_.tolist() == ["low", "mid", "top"]
    roots = np.array([member.tree_.value[0, 0] for member in many])
    assert np.abs(roots - y.value_counts(normalize=True).sort_index().to_numpy()).max() < 0.1
    assert {member.tree_.weighted_n_node_samples[0] for member in many} == {300}


@pytest.mark.parametrize("method", ["p2p", "tasks", "disk"])
def test_rows_keep_their_targets_through_a_join(client, method):
    """Dask may order the rows anew each time that it runs a join."""
    numbers = pd.DataFrame({"key": np.random.default_rng(0).permutation(600), "a": np.arange(600.0)})
    left, right = lazily(6, numbers, numbers.rename(columns={"a": "y"}))
    joined = left.merge(right, on="key", shuffle_method=method, broadcast=False)
    forest = bosco.RandomForestRegressor(1, bootstrap=False)
    bosco.dask.fit(forest, joined[["a"]], joined.y)
    np.testing.assert_array_equal(forest.predict(numbers[["a"]]), numbers.a)
    with pytest.raises(ValueError, match="each run their own join"):
        bosco.dask.fit(forest, joined[["a"]].values, joined.y.values)
    for arranged in (joined.sort_values("a"), joined.set_index("key")):
        bosco.dask.fit(forest, arranged[["a"]], arranged.y)
        np.testing.assert_array_equal(forest.predict(numbers[["a"]]), numbers.a)
    kept = joined.persist()
    bosco.dask.fit(forest, kept[["a"]].values, kept.y.values)
    np.testing.assert_array_equal(forest.predict(numbers[["a"]].to_numpy()), numbers.a)


def test_parquet_files_give_x_and_y_the_same_partitions(client, tmp_path):
    lazily(8, X.assign(y=y))[0].to_parquet(tmp_path)
    files = dd.read_parquet(tmp_path)
    assert bits(bosco.dask.fit(classifier(3), files[list(X)], files.y)) == bits(classifier(3).fit(X, y))


def test_quantiles_are_those_of_one_machine_and_outlive_a_failed_fit(client, monkeypatch):
    forest = bosco.RandomForestRegressor(5, quantiles=True, random_state=0)
    expected = clone(forest).fit(X, X.b).predict_quantiles(X, [0.1, 0.9])
    bosco.dask.fit(forest, X, X.b)
    monkeypatch.setattr(sizes, "free_bytes", lambda: 1)
    for data in ((X, X.a), lazily(2, X, X.a)):
        with pytest.raises(MemoryError):
            bosco.dask.fit(forest.set_params(quantiles=False), *data)
        np.testing.assert_array_equal(forest.predict_quantiles(X, [0.1, 0.9]), expected)


def test_a_sharded_forest_is_ordinary_but_for_its_bags(client, tmp_path):
    forest = bosco.dask.fit(classifier(), *lazily(3, X, y), shard_rows=400)
    assert bits(pickle.loads(pickle.dumps(forest))) == bits(forest)
    bosco.save(forest, tmp_path / "forest.bosco")
    forest, saved = bosco.load(tmp_path / "forest.bosco"), forest
    assert bits(forest) == bits(saved)
    assert forest.n_shards_ == 3
    assert "shop" in bosco.export_text(forest[0]) + bosco.export_text(forest[1])
    for needs_bags in (bosco.oob_importance, bosco.oob_curve, lambda own, *_: own.estimators_samples_):
        with pytest.raises(ValueError, match="grown on shards"):
            needs_bags(forest, X, y)
    assert len(forest.set_params(warm_start=True, n_estimators=22).fit(X, y)) == 22


@pytest.mark.parametrize(
    ("forest", "arguments", "message"),
    [
        (classifier(oob_score=True), {}, "oob_score cannot be used with a Dask collection"),
        (bosco.RandomForestRegressor(quantiles=True), {}, "quantiles cannot be used"),
        (classifier(3), {"shard_rows": 100}, "n_estimators=12 or more, or shard_rows=400"),
        (classifier(), {"shard_rows": 0}, "shard_rows must be"),
        (classifier(), {"y": lazily(2, y)[0]}, "3 partition.* and y has 2"),
        (classifier(), {"y": lazily(3, y.where(y.index != 500))[0]}, "In partition 1: .*missing"),
        (classifier(), {"y": y}, "y must be one too"),
        (bosco.DecisionTreeClassifier(), {}, "one of Bosco's forests"),
    ],
)
def test_refusals(client, forest, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        bosco.dask.fit(forest, **dict(zip("Xy", lazily(3, X, y), strict=True)) | arguments)
    assert not forest.__sklearn_is_fitted__()


def test_rows_that_no_bootstrap_will_draw_are_told(client):
    with pytest.warns(UserWarning, match="About 37% of the rows .* n_estimators=20"):
        bosco.dask.fit(classifier(4), *lazily(3, X, y), shard_rows=300)


def test_what_will_not_fit_in_memory_names_its_parameter(client, monkeypatch):
    with pytest.raises(MemoryError, match=r"Set shard_rows=\d+"):
        sizes.check_shards_fit(client, 2, 10**7, 50)
    monkeypatch.setattr(sizes, "free_bytes", lambda: 5000)
    with pytest.raises(MemoryError, match=r"Set max_leaf_nodes=\d+"):
        bosco.dask.fit(classifier(), *lazily(3, X, y), shard_rows=400)


@pytest.mark.parametrize(("sharded", "n_killed"), [(True, 1), (False, 1), (False, 2)])
def test_killed_workers_change_nothing(client, monkeypatch, sharded, n_killed):
    data, options = (lazily(5, X, y), {"shard_rows": 300}) if sharded else ((X, y), {})
    expected = bosco.dask.fit(classifier(64), *data, **options)
    victims = list(client.run(os.getpid).values())[:n_killed]

    def kill(*_):  # when the first trees arrive
        for process in map(psutil.Process, victims):
            process.kill()

    monkeypatch.setattr(batches, "check_forest_fits", kill)
    assert bits(bosco.dask.fit(classifier(64), *data, **options)) == bits(expected)
    assert not set(victims) & set(client.run(os.getpid, on_error="ignore").values())
