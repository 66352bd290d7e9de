"""The same tables as arrays, pandas frames and Polars frames, beside scikit-learn given the same input."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from benchmarks.markdown import Ratio, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN, make_model
from benchmarks.suites.shapes import generate
from benchmarks.tables import Table
from benchmarks.turns import PREDICT_REPEATS, WARM_UP_TREES, seconds, take_turns, typical_seconds

TREES = 100
SIDES = [BOSCO, SKLEARN]
# Training rows as a multiple of --rows, columns, what to divide the trees by, and their depth.
# The tall table's trees are shallow because scikit-learn would take minutes over it otherwise.
CASES = {
    "tiny": (0.001, 5, 1, None),
    "middling": (0.2, 20, 2, None),
    "wide": (0.005, 10_000, 2, None),
    "tall": (50, 5, 50, 3),
}
FIGURES = {"fit": "Fit", "batch": "Predict a batch", "row": "Predict one row"}
SINGLE_ROWS = 20
LEVELS = np.array([f"level {letter}" for letter in "dhafcgbe"], dtype=object)
EDGES = np.linspace(-1.5, 1.5, len(LEVELS) - 1)
TEXT, CATEGORY = slice(0, None, 100), slice(1, None, 100)  # the columns that hold levels, where any do


def as_pandas(X: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x")


def with_levels(X: np.ndarray) -> pd.DataFrame:
    frame = as_pandas(X)
    for names, dtype in ((frame.columns[TEXT], "str"), (frame.columns[CATEGORY], "category")):
        for name in names:
            frame[name] = pd.Series(LEVELS).astype(dtype).array.take(np.digitize(frame[name], EDGES))
    return frame.copy()  # in a few blocks, and not one for each replaced column


NUMERIC = {
    "NumPy float64": np.asarray,
    "NumPy float32": partial(np.asarray, dtype=np.float32),
    "pandas": as_pandas,
    "Polars": lambda X: pl.from_pandas(as_pandas(X)),
}
WITH_LEVELS = {"pandas with text": with_levels, "Polars with text": lambda X: pl.from_pandas(with_levels(X))}


def new_model(side: str, data: Table, parameters: dict[str, Any], **changes: Any) -> Any:
    model = make_model(side, data.task, **parameters | changes)
    if side == BOSCO or data.name in NUMERIC:
        return model
    names = list(data.X_train.columns)
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    coding = make_column_transformer((encoder, names[TEXT] + names[CATEGORY]), remainder="passthrough")
    return make_pipeline(coding, model)


def trial(side: str, data: Table, parameters: dict[str, Any], seed: int) -> dict[str, float]:
    model = new_model(side, data, parameters, random_state=seed)
    rows = (data.X_test[row : row + 1] for row in range(min(SINGLE_ROWS, len(data.y_test))))
    return {
        "fit": seconds(partial(model.fit, data.X_train, data.y_train)),
        "batch": typical_seconds(model.predict, [data.X_test] * PREDICT_REPEATS),
        "row": typical_seconds(model.predict, rows),
    }


def warm_up(data: Table, parameters: dict[str, Any]) -> None:
    """Compile Bosco's kernels, on the whole table because a sample of it might need others."""
    trial(BOSCO, data, parameters | {"n_estimators": WARM_UP_TREES}, seed=0)


def measure(settings: Settings) -> Iterator[Row]:
    sides = [side for side in SIDES if side in settings.sides]
    for name, (size, columns, fewer, depth) in CASES.items():
        if not settings.wants(name):
            continue
        numbers = generate(name, settings.scaled_rows(size), columns)
        trees = max(2, settings.trees // fewer)
        parameters = {"n_estimators": trees, "max_depth": depth, "n_jobs": settings.threads}
        labels = {"Table": name, "Training size": numbers.shape}
        labels["Trees"] = f"{trees} of depth {depth}" if depth else str(trees)
        for interface, convert in (NUMERIC | WITH_LEVELS).items():
            X_train, X_test = convert(numbers.X_train), convert(numbers.X_test)
            data = replace(numbers, name=interface, X_train=X_train, X_test=X_test)
            if BOSCO in sides:
                warm_up(data, parameters)
            trials = {side: partial(trial, side, data, parameters) for side in sides}
            yield Row(labels | {"Input": interface}, take_turns(trials, settings))


def report(results: Results) -> str:
    method = (
        f"{results.settings['threads']} threads. Each figure is scikit-learn's time over Bosco's. "
        "A batch has a quarter as many rows as the training table. In a frame with text, the first two "
        f"columns of each hundred hold {len(LEVELS)} levels, one as text and one as a category, "
        "and scikit-learn's time includes an `OrdinalEncoder` for them."
    )
    columns = {heading: Ratio(figure, [SKLEARN]) for figure, heading in FIGURES.items()}
    return f"{method}\n\n{table(results.rows, columns)}"
