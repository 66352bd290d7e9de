"""The refusal of shards that a worker has no room for."""

import re
from types import SimpleNamespace

import pytest

from bosco.dask.sizes import check_shards_fit


def cluster_of(*workers):
    described = [{"memory_limit": limit, "nthreads": n_threads} for limit, n_threads in workers]
    return SimpleNamespace(scheduler_info=lambda n_workers: {"workers": dict(enumerate(described))})


def test_an_idle_workers_own_memory_counts():
    with pytest.raises(MemoryError, match="Set shard_rows=19047 "):  # 40 MB are left, at 2,100 a row
        check_shards_fit(cluster_of((400e6, 1)), 1, 50_000, 100)
    with pytest.raises(MemoryError, match="Raise the workers' memory_limit"):
        check_shards_fit(cluster_of((300e6, 1)), 1, 10, 1)


def test_the_advice_fits_every_thread_of_every_worker():
    client = cluster_of((2e9, 1), (1e9, 8), (0, 1))
    with pytest.raises(MemoryError) as refusal:
        check_shards_fit(client, 1, 10**6, 100)
    advised = int(re.search(r"shard_rows=(\d+)", str(refusal.value))[1])
    check_shards_fit(client, -(-(10**6) // advised), advised, 100)
    with pytest.raises(MemoryError):
        check_shards_fit(client, -(-(10**6) // advised), advised + 1, 100)
