"""How rows are dealt into shards."""

import dask.array as da
import numpy as np

import bosco
from bosco.dask.shards import deal


def test_dealing_is_even_random_and_the_same_in_any_stretches():
    whole = deal(1, 0, 7000, 7)
    assert (np.sort(whole.reshape(-1, 7)) == np.arange(7)).all()
    assert np.bincount(whole[::7]).min() > 100  # a period in the rows does not reach the shards
    assert (deal(2, 0, 7000, 7) != whole).any()
    np.testing.assert_array_equal(deal(1, 33, 4001, 7), whole[33:4001])


def test_every_row_is_in_exactly_one_shard(client):
    numbers = da.arange(103.0, chunks=10)
    forest = bosco.RandomForestRegressor(5, bootstrap=False)
    bosco.dask.fit(forest, numbers[:, None], numbers, shard_rows=21)
    leaves = [member.tree_.value[member.tree_.children_left < 0].ravel() for member in forest]
    assert sorted(np.concatenate(leaves)) == list(range(103))
