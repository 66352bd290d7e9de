"""`bosco fit` and `bosco predict` with a folder of Parquet files and a scheduler."""

import json
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import bosco
from bosco.cli.files import parquet

N_ROWS = 1500


@pytest.fixture
def run(run, cluster):
    """CLUSTER in a line stands for the option that names the scheduler."""
    option = f"--scheduler {cluster.scheduler_address}"
    return lambda line, status=0: run(line.replace("CLUSTER", option), status)


@pytest.fixture
def table():
    """In `parts`, a subfolder for each class. `noise` is a target that nothing can predict."""
    random = np.random.default_rng(0)
    x = np.sort(random.normal(size=N_ROWS))
    shops, noise = random.choice(["north", "south"], N_ROWS), random.choice(["a", "b"], N_ROWS)
    frame = pl.DataFrame({"n": range(N_ROWS), "x": x, "shop": shops, "noise": noise})
    frame = frame.with_columns(frame["noise"].scatter([3, 700], None), size=np.where(x > 0, "tall", "short"))
    for (size,), part in frame.group_by("size"):
        Path(f"parts/size={size}").mkdir(parents=True)
        part.drop("size").write_parquet(f"parts/size={size}/0.parquet")
    Path("parts/_SUCCESS").touch()
    frame.write_parquet("whole.parquet")
    return frame


def test_a_small_folder_on_a_cluster_is_the_file_on_one_machine(run, table):
    alone = run("fit whole.parquet -t noise --trees 20 --json").out
    assert run("fit parts -t noise --trees 20 --json CLUSTER").out == alone
    assert run("predict parts.bosco parts CLUSTER").out == run("predict whole.bosco whole.parquet").out


def test_shards_are_scored_on_rows_that_no_tree_saw(run, table):
    found = json.loads(run("fit parts -t noise --trees 30 --shard-rows 600 --json CLUSTER").out)
    assert (found["rows"], found["rows_without_target"]) == (N_ROWS - 2, 2)
    assert found["columns"] == {"n": "ignored", "x": "number", "shop": "category", "size": "category"}
    assert found["score"]["low"] < 0.5 < found["score"]["high"]
    shards = bosco.load("parts.bosco").estimators_[:2]
    assert (
        sum(tree.tree_.weighted_n_node_samples[0] for tree in shards) + found["score"]["rows"] == N_ROWS - 2
    )


def test_files_sorted_by_class_with_a_report(run, table):
    printed = run("fit parts -t size --trees 20 --shard-rows 400 --report page.html CLUSTER").out
    assert "1,500 rows" in printed
    assert "Scored on 300 rows, held out at random" in printed
    assert "fitted on 1,200 rows" in Path("page.html").read_text("utf-8")
    assert (bosco.load("parts.bosco").predict(table) == table["size"].to_numpy()).mean() > 0.99


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit parts -t size --trees 2 --shard-rows 100 CLUSTER", "Set --n-estimators 12 or more"),
        ("fit parts -t size --model tree CLUSTER", "--scheduler does not apply to a tree"),
        ("fit parts -t size --tune --shard-rows 100", "Leave out --tune"),
        ("predict any.bosco parts -o parts/out.parquet", "would change the table"),
    ],
)
def test_refusals(run, table, line, message):
    assert message in run(line, status=1).err


def test_files_that_do_not_belong_together(run, table):
    table.drop("x").write_parquet("parts/z.parquet")
    assert "only one has 'x'" in run("fit parts -t size", status=1).err
    Path("parts/z.parquet").write_text("cut short")
    assert "z.parquet cannot be read as Parquet" in run("fit parts -t size", status=1).err


@pytest.mark.parametrize(("times", "found"), [(1, False), (2, True)])
def test_held_out_rows_with_copies_in_the_shards_are_not_scored(run, monkeypatch, times, found):
    monkeypatch.setattr(parquet, "BATCH_CELLS", 1)
    random, n_rows = np.random.default_rng(0), 2000
    rows = pl.DataFrame(
        {
            "y": random.integers(2, size=n_rows),
            "x": random.normal(size=n_rows),
            "day": [date(2024, 1, 1) + timedelta(row % 9) for row in range(n_rows)],
            "shop": pl.Series(["north", None] * (n_rows // 2), dtype=pl.Categorical),
        }
    )
    pl.concat([rows] * times).write_parquet("table.parquet")
    outcome = run("fit table.parquet -t y --trees 20 --shard-rows 2000 --json CLUSTER")
    assert ("with a copy in the shards" in outcome.err) == found
    assert json.loads(outcome.out)["score"]["value"] < 0.6
