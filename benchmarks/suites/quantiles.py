"""Quantiles and 90% intervals on the regression tables, against the quantile-forest package."""

import importlib.util
from collections.abc import Iterator
from dataclasses import replace
from statistics import mean
from typing import Any

import numpy as np
from sklearn.metrics import mean_pinball_loss

import bosco
from benchmarks.markdown import Ratio, figure_columns, forest_size, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN
from benchmarks.tables import REGRESSOR, Table, as_frame, numeric_tables, split
from benchmarks.turns import Trial, seconds, take_turns

TREES = 100
TRAINING_ROWS = 16_000
PEER = "quantile-forest"
LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95]


def uneven_noise(rows: int) -> Table:
    """The noise is six times as large where the first column is positive."""
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (rows, 5))
    y = 3 * np.sin(3 * X[:, 1]) + X[:, 2] + random.normal(scale=np.where(X[:, 0] > 0, 3, 0.5))
    data = split("generated_uneven_noise", as_frame(X, y))
    return replace(data, X_train=data.X_train.to_numpy(), X_test=data.X_test.to_numpy())


def trial(side: str, data: Table, settings: Settings) -> Trial:
    X, y = data.X_test, data.y_test

    def run(seed: int, trees: int = settings.trees) -> dict[str, float]:
        parameters: dict[str, Any] = {"n_jobs": settings.threads, "random_state": seed}
        if side == BOSCO:
            model = bosco.RandomForestRegressor(trees, quantiles=True, **parameters)
        else:
            model = importlib.import_module("quantile_forest").RandomForestQuantileRegressor(
                trees, **parameters
            )
        fit = seconds(lambda: model.fit(data.X_train, data.y_train))
        predict = model.predict_quantiles if side == BOSCO else model.predict
        found = predict(X, LEVELS)
        low, high = (model.predict_interval(X) if side == BOSCO else found[:, [0, -1]]).T
        return {
            "fit": fit,
            "predict": seconds(lambda: predict(X, LEVELS)),
            "pinball": mean(mean_pinball_loss(y, found[:, k], alpha=q) for k, q in enumerate(LEVELS)),
            "coverage": float(np.mean((low <= y) & (y <= high))),
        }

    run(0, trees=2)
    return run


def measure(settings: Settings) -> Iterator[Row]:
    has_peer = SKLEARN in settings.sides and importlib.util.find_spec("quantile_forest")
    tables = [data for data in numeric_tables(settings) if data.task == REGRESSOR]
    if settings.tables is None:
        tables.append(uneven_noise(min(settings.rows, TRAINING_ROWS)))
    for whole in tables:
        data = replace(whole, X_train=whole.X_train[:TRAINING_ROWS], y_train=whole.y_train[:TRAINING_ROWS])
        trials = {side: trial(side, data, settings) for side in ([BOSCO, PEER] if has_peer else [BOSCO])}
        yield Row({"Table": data.name, "Training size": data.shape}, take_turns(trials, settings))


def report(results: Results) -> str:
    sides = [BOSCO, PEER]
    speed = figure_columns(sides, "fit", "s") | {"Fit": Ratio("fit", [PEER])}
    speed |= figure_columns(sides, "predict", "ms", scale=1000) | {"Predict": Ratio("predict", [PEER])}
    quality = figure_columns(sides, "pinball", "loss") | {"Peer's loss over ours": Ratio("pinball", [PEER])}
    quality |= figure_columns(sides, "coverage", "% covered", scale=100)
    return "\n\n".join(
        [
            f"{forest_size(results)} Time to fit, and to predict the quantiles {LEVELS} of the test rows:",
            table(results.rows, speed),
            "Mean pinball loss at those quantiles, and the test rows inside a 90% interval:",
            table(results.rows, quality),
        ]
    )
