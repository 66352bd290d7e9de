import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster

from bosco.cli.files import parquet

N_ROWS = 2000


@pytest.fixture(scope="module")
def scheduler():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize(("times", "found"), [(1, []), (2, ["About 50%"])])
def test_copies_of_held_out_rows_are_found_in_the_shards(run, scheduler, monkeypatch, times, found):
    monkeypatch.setattr(parquet, "BATCH_CELLS", 1)
    random = np.random.default_rng(0)
    rows = pl.DataFrame(
        {
            "y": random.integers(2, size=N_ROWS),
            "x": random.normal(size=N_ROWS),
            "day": [date(2024, 1, 1) + timedelta(row % 9) for row in range(N_ROWS)],
            "shop": pl.Series(["north", None] * (N_ROWS // 2), dtype=pl.Categorical),
        }
    )
    pl.concat([rows] * times).write_parquet("table.parquet")
    printed = run(f"fit table.parquet -t y --trees 20 --shard-rows 2000 --json --scheduler {scheduler}").out
    assert [warning.partition(" of the rows")[0] for warning in json.loads(printed)["warnings"]] == found
