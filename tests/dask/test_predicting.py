"""Predictions by partition are those of the model itself."""

import dask.array as da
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


def test_refusals():
    forest = bosco.RandomForestRegressor(2).fit(CELLS, CELLS[:, 0])
    with pytest.raises(TypeError, match="must be a Dask frame"):
        bosco.dask.predict(forest, CELLS)
    with pytest.raises(TypeError, match="needs a classifier"):
        bosco.dask.predict_proba(forest, da.from_array(CELLS))
