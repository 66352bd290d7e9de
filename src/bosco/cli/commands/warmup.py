"""`bosco warmup`: run each kind of work once on a made-up table, which leaves its kernels in the cache."""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import bosco
from bosco.cli.fitting.training import train
from bosco.cli.settings import Family, ModelSettings, TaskName
from bosco.cli.terminal import notice, progress

N_ROWS = 600  # enough distinct values for wide ranks as well as narrow ones
FAMILIES: tuple[Family, ...] = ("forest", "tree")


def run() -> None:
    random = np.random.default_rng(0)
    x = random.normal(size=N_ROWS)
    mixed = pl.DataFrame(
        {"x": x, "few": np.where(x > 1, np.nan, x.round()), "level": random.choice(list("abcd"), N_ROWS)}
    )
    signal = x + random.normal(size=N_ROWS)
    targets: list[tuple[TaskName, np.ndarray]] = [
        ("classification", np.digitize(signal, [0])),  # Two classes have kernels of their own.
        ("classification", np.digitize(signal, [-1, 1])),
        ("regression", signal),
    ]
    jobs = list(product(targets, FAMILIES, [mixed, mixed.select("x")]))
    with progress("Compiling") as advance, TemporaryDirectory() as folder:
        for done, ((task, y), family, X) in enumerate(jobs, 1):
            _exercise(X, pl.Series(y), task, family, Path(folder, "model.bosco"))
            advance(done / len(jobs))
    notice("the kernels of trees and forests are compiled and cached.", "Done", "green")


def _exercise(X: pl.DataFrame, y: pl.Series, task: TaskName, family: Family, path: Path) -> None:
    is_forest = family == "forest"
    settings = ModelSettings(family, parameters={"n_estimators": 5} if is_forest else {})
    model = train(X, y, task, settings).model
    if is_forest:
        bosco.oob_curve(model, X, y)
        bosco.oob_importance(model, X, y)
    else:
        bosco.held_out_importance(model, X.with_columns(-pl.col("x")), y)  # its own rows would be refused
    bosco.save(model, path)
    loaded = bosco.load(path)
    loaded.predict(X)
    bosco.explain(loaded, X[:1])
