"""Libraries that grow other trees, each with its own defaults: time beside score."""

import importlib.util
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import accuracy_score, r2_score

from benchmarks.markdown import figure_column, score_column, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, make_model
from benchmarks.tables import CLASSIFIER, Table, numeric_tables
from benchmarks.turns import seconds, take_turns

TREES = 100  # Bosco's default; most others keep their own
MOST_CELLS = 1_000_000  # the slowest library would take many minutes on larger tables
Predict = Callable[[np.ndarray], np.ndarray]


def fit_bosco(data: Table, settings: Settings, seed: int) -> Predict:
    model = make_model(
        BOSCO, data.task, n_estimators=settings.trees, n_jobs=settings.threads, random_state=seed
    )
    return model.fit(data.X_train, data.y_train).predict


def fit_ydf(data: Table, settings: Settings, seed: int, **parameters: Any) -> Predict:
    import ydf

    ydf.verbose(0)
    task = ydf.Task.CLASSIFICATION if data.task == CLASSIFIER else ydf.Task.REGRESSION
    learner = ydf.RandomForestLearner(
        "y", task=task, num_threads=settings.threads, random_seed=seed, **parameters
    )
    model = learner.train({"X": data.X_train, "y": data.y_train})
    if data.task != CLASSIFIER:
        return lambda X: model.predict({"X": X}, num_threads=settings.threads)
    classes = np.array(model.label_classes(), int)

    def predict(X: np.ndarray) -> np.ndarray:
        shares = model.predict({"X": X}, num_threads=settings.threads)
        return classes[shares.argmax(axis=1) if shares.ndim == 2 else (shares > 0.5).astype(int)]

    return predict


def fit_lightgbm(data: Table, settings: Settings, seed: int) -> Predict:
    import lightgbm

    # Its forest mode has no default for the share of rows.
    bagging = {"boosting_type": "rf", "subsample": 0.632, "subsample_freq": 1}
    model = getattr(lightgbm, f"LGBM{data.task}")(
        **bagging, n_jobs=settings.threads, random_state=seed, verbose=-1
    )
    return model.fit(data.X_train, data.y_train).predict


def fit_fastforest(data: Table, settings: Settings, seed: int) -> Predict:
    import fastforest

    kind = fastforest.FastForestClassifier if data.task == CLASSIFIER else fastforest.FastForest
    return kind(seed=seed).fit(data.X_train, data.y_train).predict


def fit_pyfru(data: Table, settings: Settings, seed: int) -> Predict:
    import pyfru

    # Its default of 500 trees would make it look five times slower.
    model = getattr(pyfru, f"RandomForest{data.task}")(settings.trees, seed=seed, threads=settings.threads)
    y = pl.Series(data.y_train)
    if data.task == CLASSIFIER:
        y = y.cast(pl.String).cast(pl.Enum(np.unique(data.y_train).astype(str)))
    model.fit(pl.from_numpy(data.X_train, orient="row"), y)
    return lambda X: model.predict(pl.from_numpy(X, orient="row")).astype(data.y_train.dtype)


LIBRARIES = {
    BOSCO: fit_bosco,
    "ydf": fit_ydf,
    "lightgbm": fit_lightgbm,
    "fastforest": fit_fastforest,
    "pyfru": fit_pyfru,
}


def trial(fit: Callable[..., Predict], data: Table, settings: Settings, seed: int) -> dict[str, float]:
    fitted: list[Predict] = []
    time = seconds(lambda: fitted.append(fit(data, settings, seed)))
    score = accuracy_score if data.task == CLASSIFIER else r2_score
    return {"fit": time, "score": float(score(data.y_test, fitted[0](data.X_test)))}


def measure(settings: Settings) -> Iterator[Row]:
    present = {name: fit for name, fit in LIBRARIES.items() if importlib.util.find_spec(name)}
    for data in numeric_tables(settings):
        if data.X_train.size < MOST_CELLS:
            trials = {name: partial(trial, fit, data, settings) for name, fit in present.items()}
            for fit in present.values():  # imports and kernels are not timed
                fit(Table("", data.task, data.X_train[:500], data.y_train[:500], None, None), settings, 0)
            yield Row({"Table": data.name, "Training size": data.shape}, take_turns(trials, settings))


def report(results: Results) -> str:
    columns = {}
    for name in LIBRARIES:
        columns |= {f"{name} (s)": figure_column(name, "fit"), f"{name} score": score_column(name)}
    return table(results.rows, columns)
