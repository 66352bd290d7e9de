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

# (most rows that are compared in pairs, most slots)
STRATEGIES = {
    "tuned": (grower.PAIR_LIMIT, 2048),
    "pairs": (120, 2048),
    "histogram": (0, 2048),
    "buckets": (0, 16),
}


@pytest.fixture
def use_strategy(monkeypatch):
    """A function that forces one way of searching, however many rows a node has."""

    def use(name):
        monkeypatch.setattr(grower, "PAIR_LIMIT", STRATEGIES[name][0])
        monkeypatch.setattr(grower, "MAX_SLOTS", STRATEGIES[name][1])

    return use


@pytest.fixture(params=STRATEGIES)
def strategy(request, use_strategy):
    use_strategy(request.param)
