import pytest
from hypothesis import HealthCheck, settings

from bosco.engine import grower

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
    "tuned": {name: getattr(grower, name) for name in ("TILE_LIMIT", "PAIR_LIMIT", "MAX_SLOTS")},
    "tiles": {"TILE_LIMIT": 10**9, "PAIR_LIMIT": 120, "MAX_SLOTS": 2048},
    "pairs": {"TILE_LIMIT": 0, "PAIR_LIMIT": 120, "MAX_SLOTS": 2048},
    "histogram": {"TILE_LIMIT": 0, "PAIR_LIMIT": 0, "MAX_SLOTS": 2048},
    "buckets": {"TILE_LIMIT": 0, "PAIR_LIMIT": 0, "MAX_SLOTS": 16},
}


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
