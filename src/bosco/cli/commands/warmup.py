"""`bosco warmup`: run each kind of work once on a made-up table, which leaves its kernels in the cache."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import bosco
from bosco.cli.fitting.training import train
from bosco.cli.settings import Family, ModelSettings, TaskName
from bosco.cli.terminal import notice, progress
from bosco.data import EncodedTable, read_features

N_ROWS = 600
LARGE_SHAPE = 120_000, 36  # enough to be grown on several threads, and to be kept by row as well
FAMILIES: tuple[Family, ...] = ("forest", "tree")


def run() -> None:
    random = np.random.default_rng(0)
    x = random.normal(size=N_ROWS)
    X = pl.DataFrame(
        {"x": x, "few": np.where(x > 1, np.nan, x.round()), "level": random.choice(list("abcd"), N_ROWS)}
    )
    signal = x + random.normal(size=N_ROWS)
    targets: list[tuple[TaskName, np.ndarray]] = [
        ("classification", np.digitize(signal, [0])),  # Two classes have kernels of their own.
        ("classification", np.digitize(signal, [-1, 1])),
        ("regression", signal),
    ]
    with progress("Compiling") as advance, TemporaryDirectory() as folder:
        path = Path(folder, "model.bosco")
        jobs: list[Callable[[], None]] = [
            partial(_use_model, X, pl.Series(y), task, family, path)
            for (task, y), family in product(targets, FAMILIES)
        ]
        jobs += [partial(_use_options, X, signal), partial(_use_large_table, path)]
        for done, job in enumerate(jobs, 1):
            job()
            advance(done / len(jobs))
    notice("the kernels of trees and forests are compiled and cached.", "Done", "green")


def _use_model(X: pl.DataFrame, y: pl.Series, task: TaskName, family: Family, path: Path) -> None:
    is_forest = family == "forest"
    settings = ModelSettings(family, parameters={"n_estimators": 30} if is_forest else {})
    table = EncodedTable(*read_features(X))
    model = train(table, y, task, settings).model
    if is_forest:
        bosco.oob_curve(model, X, y)
        bosco.oob_importance(model, X, y)
    else:
        bosco.held_out_importance(model, X.with_columns(-pl.col("x")), y)  # its own rows would be refused
        bosco.split_table(model, X, y)
        model.prune(X, y)
    bosco.save(model, path)
    loaded = bosco.load(path)
    loaded.predict(X)
    loaded.predict(X[:1])
    bosco.explain(loaded, X[:1])
    bosco.to_dict(loaded)


def _use_options(X: pl.DataFrame, y: np.ndarray) -> None:
    bosco.RandomForestRegressor(30, quantiles=True).fit(X, y, np.exp(y)).predict_interval(X)
    bosco.split_table(bosco.DecisionTreeRegressor(criterion="absolute_error", max_depth=1).fit(X, y), X, y)


def _use_large_table(path: Path) -> None:
    X = np.random.default_rng(0).integers(999, size=LARGE_SHAPE, dtype=np.int16)
    bosco.save(bosco.RandomForestRegressor(1, max_features=2).fit(X, X[:, 0] % 7), path)
    bosco.load(path)
    X, y = X[:20_000], X[:20_000, 0] % 2
    for criterion in "squared_error", "absolute_error":
        bosco.DecisionTreeRegressor(criterion=criterion, max_depth=4, n_jobs=2).fit(X, y)
    for weights in None, np.linspace(1, 2, len(y)):
        bosco.DecisionTreeClassifier(n_jobs=2).fit(X, y, weights)
