import numpy as np
import pytest

from bosco.engine.splitting.deviations import fenwick_size, links_size, running_deviations

RANDOM = np.random.default_rng(0)
N_ROWS = 700
TURNS = np.arange(N_ROWS)
WEIGHTS = {
    "equal": np.ones(N_ROWS),
    "heavy rows at both ends in turn": np.where(TURNS < 500, 1.0, 1e6 * (1 + (TURNS > 500))),
    "every size": 10.0 ** RANDOM.uniform(-20, 0, N_ROWS),
    "growing": 1.05**TURNS,
}


@pytest.mark.parametrize("weights", WEIGHTS.values(), ids=WEIGHTS)
def test_each_prefix_costs_what_its_best_centre_does(weights):
    y = np.where(TURNS < 500, RANDOM.normal(size=N_ROWS), (-1) ** TURNS * RANDOM.uniform(5, 9, N_ROWS))
    order, costs = np.argsort(y), np.empty(N_ROWS)
    scratch = np.empty(links_size(N_ROWS), np.int32), np.full(fenwick_size(N_ROWS), np.nan)
    running_deviations(np.argsort(order), weights[order], y[order], *scratch, costs)
    wanted = np.cumsum(weights[:, None] * np.abs(y[:, None] - y), axis=0).min(axis=1)
    np.testing.assert_allclose(costs / weights.cumsum(), wanted / weights.cumsum(), atol=1e-10)
