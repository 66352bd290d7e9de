"""Sides alternate, and stop at their budget."""

from benchmarks import turns
from benchmarks.settings import Settings


def test_quick_sides_repeat_and_slow_ones_run_once(monkeypatch):
    calls, cost = [], {"quick": 0.1, "slow": 60, "middling": 1.5}
    monkeypatch.setattr(turns, "perf_counter", lambda: sum(cost[side] for side in calls))

    def trial(side):
        return lambda seed: calls.append(side) or {"seed": seed}

    settings = Settings(sides=[], trees=1, threads=1, repeats=3, budget=2, rows=1)
    samples = turns.take_turns({side: trial(side) for side in cost}, settings)
    assert calls == ["quick", "slow", "middling", "quick", "middling", "quick"]
    assert samples == {"quick": {"seed": [0, 1, 2]}, "slow": {"seed": [0]}, "middling": {"seed": [0, 1]}}
