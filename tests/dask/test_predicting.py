"""Predictions by partition are those of the model itself."""

import warnings

import dask.array as da
import dask.config
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import bosco

CELLS = np.random.default_rng(0).normal(size=(300, 3))
LABELS = np.where(CELLS[:, 0] > 0, "yes", "no")


def test_a_frame_keeps_its_index_and_its_empty_partitions(client):
    X = pd.DataFrame(CELLS, np.arange(300) * 2, ["a", "b", "c"]).assign(n=np.arange(300))
    forest = bosco.RandomForestClassifier(5, random_state=0).fit(X, LABELS)
    lazy, kept = dd.from_pandas(X, npartitions=4), X[X.n > 100]
    predicted = bosco.dask.predict(forest, lazy[lazy.n > 100]).compute()
    assert predicted.to_dict() == dict(zip(kept.index, forest.predict(kept), strict=True))
    shares = bosco.dask.predict_proba(forest, lazy)
    np.testing.assert_array_equal(shares.compute(), forest.predict_proba(X))
    np.testing.assert_array_equal(shares["yes"].compute(), forest.predict_proba(X)[:, 1])


@pytest.mark.parametrize("y", [CELLS[:, 0], CELLS[:, :2], LABELS])
def test_an_array_in_any_chunks(client, y):
    kind = bosco.RandomForestClassifier if y is LABELS else bosco.RandomForestRegressor
    forest = kind(3, random_state=0).fit(CELLS, y)
    predicted = bosco.dask.predict(forest, da.from_array(CELLS, (70, 2)))
    assert (predicted.shape, predicted.dtype) == (y.shape, y.dtype)
    np.testing.assert_array_equal(predicted.compute(), forest.predict(CELLS))


@pytest.mark.parametrize("X", [da.from_array(CELLS, (100, 3)), dd.from_array(CELLS, 100)])
def test_a_large_model_is_sent_once_and_can_be_recovered(client, X):
    forest = bosco.RandomForestRegressor(40, random_state=0).fit(CELLS, CELLS[:, 0])
    small = dask.config.set({"distributed.admin.large-graph-warning-threshold": "100kB"})
    with small, warnings.catch_warnings():
        warnings.filterwarnings("error", "Sending large graph")
        predicted = bosco.dask.predict(forest, X)
        np.testing.assert_array_equal(predicted.compute(), forest.predict(CELLS))

    def recoverable(dask_scheduler):
        tasks = dask_scheduler.tasks
        return {task.run_spec is not None for key, task in tasks.items() if str(key).startswith("model-")}

    assert client.run_on_scheduler(recoverable) == {True}


def test_refusals():
    forest = bosco.RandomForestRegressor(2).fit(CELLS, CELLS[:, 0])
    with pytest.raises(TypeError, match="must be a Dask frame"):
        bosco.dask.predict(forest, CELLS)
    with pytest.raises(TypeError, match="needs a classifier"):
        bosco.dask.predict_proba(forest, da.from_array(CELLS))
