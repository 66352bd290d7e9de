"""Dask: worker processes against local threads, the bytes moved, and a table that no worker can hold."""

import importlib.util
import math
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

import bosco
from benchmarks import tables
from benchmarks.markdown import figure_column, figure_columns, score_column, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, make_model
from benchmarks.turns import WARM_UP_TREES, Contender, Trial, seconds, take_turns
from bosco.fitting.backends import forest_factory
from bosco.fitting.training import read_training

TREES, MOST_SHARDED_TREES = 100, 40
THREADS, WORKERS, SENT, SHARDED = "2 threads", "2 workers", "bytes", "sharded"
NAMES = ["covertype", "generated_2_classes"]
WORKER_BYTES, FULL_ROWS = 800e6, 100_000  # a run on fewer --rows shrinks the large table with them
COLUMNS, CHUNK_ROWS, LEAF_ROWS = 100, 25_000, 50
MANY_WORKERS, MANY_TREES, LINK_BYTES = 100, 1000, 1.25e9  # a link of 10 Gbit/s


@contextmanager
def two_workers(memory_limit: Any = "auto") -> Iterator[Any]:
    from distributed import Client, LocalCluster

    private = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=memory_limit, **private)
    with cluster, Client(cluster) as client:
        yield client


def measure(settings: Settings) -> Iterator[Row]:
    if not importlib.util.find_spec("distributed"):
        return
    with two_workers() as client:
        for data in tables.numeric_tables(replace(settings, tables=settings.tables or NAMES)):
            local = Contender(BOSCO, data).trial(replace(settings, threads=2))
            samples = take_turns({THREADS: local, WORKERS: on_workers(client, data, settings)}, settings)
            yield Row({"Table": data.name, "Training size": data.shape}, samples | {SENT: sent(data)})
    yield beyond_memory(settings)


def on_workers(client: Any, data: tables.Table, settings: Settings) -> Trial:
    def run(seed: int, trees: int = settings.trees) -> dict[str, float]:
        forest = make_model(BOSCO, data.task, n_estimators=trees, n_jobs=2, random_state=seed)
        return {
            "fit": seconds(lambda: bosco.dask.fit(forest, data.X_train, data.y_train, client, progress=False))
        }

    run(0, 2 * WARM_UP_TREES)
    return run


def sent(data: tables.Table) -> dict[str, list[float]]:
    """The pickled sizes of what goes to each worker, and of a tree that comes back."""
    forest = make_model(BOSCO, data.task, random_state=0)
    factory = forest_factory(forest, read_training(forest, data.X_train, data.y_train, None), 1)
    trees = factory.grow([0, 1], 1)
    return {"table": [len(pickle.dumps(factory))], "tree": [len(pickle.dumps(tree)) for tree in trees]}


def beyond_memory(settings: Settings) -> Row:
    import dask.array

    n_rows = math.ceil(3 * WORKER_BYTES / (8 * COLUMNS) * min(1, settings.rows / FULL_ROWS))
    X, X_test = (
        dask.array.random.default_rng(seed).random((rows, COLUMNS), chunks=(CHUNK_ROWS, -1))
        for seed, rows in enumerate((n_rows, n_rows // 10))
    )
    y, y_test = (cells[:, 0] + cells[:, 1] * cells[:, 2] > 0.75 for cells in (X, X_test))
    # With no bootstrap, even a shard that has one tree uses all its rows.
    forest = bosco.RandomForestClassifier(
        min(settings.trees, MOST_SHARDED_TREES), min_samples_leaf=LEAF_ROWS, bootstrap=False, random_state=0
    )
    clone(forest).fit(X[:1000].compute(), y[:1000].compute())  # so that no worker has to compile
    with two_workers(WORKER_BYTES) as client:
        started = set(client.nthreads())
        fit = seconds(lambda: bosco.dask.fit(forest, X, y, client, progress=False))
        score = float((bosco.dask.predict(forest, X_test) == y_test).mean().compute())
        moved = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    figures = {"fit": fit, "score": score, "moved": sum(moved.values()), "died": len(started - moved.keys())}
    labels = {
        "Table": f"{n_rows:,} x {COLUMNS}",
        "Times a worker's limit": f"{X.nbytes / WORKER_BYTES:.1f}",
        "Shards": str(forest.n_shards_),
    }
    return Row(labels, {SHARDED: {name: [value] for name, value in figures.items()}})


def _median(row: Row, side: str, figure: str) -> float:
    return row.median(side, figure) or np.nan


def report(results: Results) -> str:
    whole, trees = [row for row in results.rows if WORKERS in row.sides], results.settings["trees"]

    def moved(row: Row) -> float:
        return MANY_WORKERS * _median(row, SENT, "table") + MANY_TREES * _median(row, SENT, "tree")

    def growing(row: Row) -> float:
        return 2 * _median(row, THREADS, "fit") / trees * MANY_TREES / MANY_WORKERS

    times = figure_columns([THREADS, WORKERS], "fit", "s") | {
        "Workers / threads": lambda row: (
            f"{_median(row, WORKERS, 'fit') / _median(row, THREADS, 'fit'):.2f}x"
        ),
        "To each worker (MB)": figure_column(SENT, "table", 1e-6),
        "Back for each tree (MB)": figure_column(SENT, "tree", 1e-6),
    }
    estimates = {
        "Moved (GB)": lambda row: f"{moved(row) / 1e9:.1f}",
        "Moving (s)": lambda row: f"{moved(row) / LINK_BYTES:.1f}",
        "Growing (s)": lambda row: f"{growing(row):.1f}",
        "On 2 threads (s)": lambda row: f"{growing(row) * MANY_WORKERS / 2:.0f}",
    }
    sharded = {
        "Fit (s)": figure_column(SHARDED, "fit"),
        "Accuracy": score_column(SHARDED),
        "Sent by workers (MB)": figure_column(SHARDED, "moved", 1e-6),
        "Workers that died": lambda row: str(row.samples(SHARDED, "died")[0]),
    }
    return "\n\n".join(
        [
            f"{trees} trees, on two local threads and on two worker processes of one thread each:",
            table(whole, times),
            f"**An estimate, not a measurement:** {MANY_TREES:,} trees on {MANY_WORKERS} one-thread workers, "
            "if every byte crosses one link of 10 Gbit/s:",
            table(whole, estimates),
            f"A generated table on two workers with {WORKER_BYTES / 1e6:.0f} MB each, scored on new rows:",
            table([row for row in results.rows if SHARDED in row.sides], sharded),
        ]
    )
