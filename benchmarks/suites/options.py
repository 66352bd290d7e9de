"""Fit time with each option of the engine, and on frames as they are, against scikit-learn."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from benchmarks import tables
from benchmarks.markdown import Ratio, figure_columns, forest_size, score_column, table
from benchmarks.results import Results, Row
from benchmarks.settings import Settings
from benchmarks.sides import BOSCO, SKLEARN
from benchmarks.tables import Table, coded, split
from benchmarks.turns import Contender, compare

TREES = 100
SIDES = [BOSCO, SKLEARN]
PANDAS, POLARS = "bosco pandas", "bosco Polars"


def with_gaps(data: Table) -> Table:
    random = np.random.default_rng(0)
    X_train, X_test = (np.where(random.random(X.shape) < 0.1, np.nan, X) for X in (data.X_train, data.X_test))
    return replace(data, name=f"{data.name}_gaps", X_train=X_train, X_test=X_test)


def bag_of_words(training_rows: int, vocabulary: int = 10_000, length: int = 60) -> Table:
    """Word counts that follow Zipf's law. A fifth of a document's words come from its class's own ranking."""
    rows, random = tables.total_rows(training_rows), np.random.default_rng(0)
    y = random.integers(2, size=rows)
    frequency = 1 / np.arange(1, vocabulary + 1)
    words = random.choice(vocabulary, (rows, length), p=frequency / frequency.sum())
    rankings = np.array([random.permutation(vocabulary) for _ in range(2)])
    words[:, : length // 5] = rankings[y[:, None], words[:, : length // 5]]
    positions = np.repeat(np.arange(rows), length).astype(np.int32), words.ravel().astype(np.int32)
    X = sparse.csr_array((np.ones(words.size), positions), shape=(rows, vocabulary))
    cut = training_rows
    return Table("generated_words", tables.CLASSIFIER, X[:cut], y[:cut], X[cut:], y[cut:])


def cases(rows: int) -> dict[str, tuple[Table, dict[str, Any]]]:
    """For each option, its table and the arguments of its `Contender`."""
    classes = coded(split("generated_2_classes", tables.continuous_classes(rows // 4, 2)))
    quantity = coded(split("generated_regression", tables.continuous_regression(rows // 10)))
    weights = np.random.default_rng(0).lognormal(size=len(classes.y_train))
    return {
        "Defaults": (classes, {}),
        "10% missing values": (with_gaps(classes), {}),
        "Weights": (classes, {"sample_weight": weights}),
        "Entropy": (classes, {"parameters": {"criterion": "entropy"}}),
        "Absolute error": (quantity, {"parameters": {"criterion": "absolute_error"}}),
        "Extra trees": (classes, {"family": "ExtraTrees"}),
        "Sparse bag of words": (bag_of_words(rows // 10), {}),
    }


def measure(settings: Settings) -> Iterator[Row]:
    for option, (data, arguments) in cases(settings.rows).items():
        if settings.wants(data.name):
            samples = compare({side: Contender(side, data, **arguments) for side in SIDES}, settings)
            yield Row({"Option": option, "Table": data.name, "Training size": data.shape}, samples)
    for data in tables.text_tables(settings):
        in_polars = replace(data, X_train=pl.from_pandas(data.X_train), X_test=pl.from_pandas(data.X_test))
        contenders = {PANDAS: Contender(BOSCO, data), POLARS: Contender(BOSCO, in_polars)}
        contenders |= {side: Contender(side, coded(data)) for side in SIDES}
        yield Row({"Frame": data.name, "Training size": data.shape}, compare(contenders, settings))


def report(results: Results) -> str:
    options = figure_columns(SIDES, "fit", "s") | {f"Against {SKLEARN}": Ratio("fit", [SKLEARN])}
    options |= {f"{side} score": score_column(side) for side in SIDES}
    frames = figure_columns([PANDAS, POLARS, *SIDES], "fit", "s") | {
        "pandas against the array": Ratio("fit", [BOSCO], ours=PANDAS),
        "Polars against the array": Ratio("fit", [BOSCO], ours=POLARS),
        f"pandas against {SKLEARN}": Ratio("fit", [SKLEARN], ours=PANDAS),
    }
    return "\n\n".join(
        [
            f"{forest_size(results)} Time to fit:",
            table([row for row in results.rows if "Option" in row.labels], options),
            "Time to fit a frame with text columns as it is, beside both libraries on its coded array:",
            table([row for row in results.rows if "Frame" in row.labels], frames),
        ]
    )
