import gc

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from bosco.engine.growing import grower

settings.register_profile(
    "bosco",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=12,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("bosco")

STRATEGIES = {
    "tuned": {name: getattr(grower, name) for name in ("TILE_LIMIT", "PAIR_LIMIT", "MAX_BINS", "SORT_LIMIT")},
    "tiles": {"TILE_LIMIT": 10**9, "PAIR_LIMIT": 120, "MAX_BINS": 2048, "SORT_LIMIT": 0},
    "pairs": {"TILE_LIMIT": 0, "PAIR_LIMIT": 120, "MAX_BINS": 2048, "SORT_LIMIT": 0},
    "presorted": {"TILE_LIMIT": 0, "PAIR_LIMIT": 0, "MAX_BINS": 64, "SORT_LIMIT": 40},
    "histogram": {"TILE_LIMIT": 0, "PAIR_LIMIT": 0, "MAX_BINS": 2048, "SORT_LIMIT": 0},
    "buckets": {"TILE_LIMIT": 0, "PAIR_LIMIT": 0, "MAX_BINS": 16, "SORT_LIMIT": 0},
}


def pytest_collection_finish():
    """Searching the libraries' and the tests' own objects for cycles, again and again, is wasted time."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def _seeded():
    """A forest with no `random_state` draws its seeds from NumPy's global generator."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture
def use_strategy(monkeypatch):
    """A function that forces one way of searching, however many rows a node has."""

    def use(name):
        for limit, value in STRATEGIES[name].items():
            monkeypatch.setattr(grower, limit, value)

    return use


@pytest.fixture(params=STRATEGIES)
def strategy(request, use_strategy):
    use_strategy(request.param)


@pytest.fixture(scope="session")
def cluster():
    """Two worker processes, which their nannies restart when they die."""
    import dask.config
    from distributed import LocalCluster

    # Or the cluster would close a nanny whose worker a test kills again 15 s later.
    patient = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with (
        patient,
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="2GB",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as started,
    ):
        yield started
