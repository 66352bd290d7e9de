"""The tables: generated ones and a folder of Parquet files, split and coded alike for every side."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.datasets import make_classification, make_friedman1

from benchmarks.settings import Settings

CLASSIFIER, REGRESSOR = "Classifier", "Regressor"
TRAINING_SHARE = 0.8
MOST_CLASSES = 100  # a target with more whole numbers than this is a quantity


@dataclass(frozen=True)
class Table:
    name: str
    task: str
    X_train: Any
    y_train: np.ndarray
    X_test: Any
    y_test: np.ndarray

    @property
    def shape(self) -> str:
        return "{:,} x {:,}".format(*self.X_train.shape)


def judge_task(target: pd.Series) -> str:
    if not is_numeric_dtype(target):
        return CLASSIFIER
    whole = (target.astype(float) % 1 == 0).all()
    return CLASSIFIER if whole and target.nunique() <= MOST_CLASSES else REGRESSOR


def split(name: str, frame: pd.DataFrame) -> Table:
    """Shuffle a frame whose last column is the target, and set its test rows aside."""
    frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    X, target = frame.iloc[:, :-1], frame.iloc[:, -1]
    if target.isna().any():
        raise ValueError(f"The target of {name}, its last column {target.name!r}, has missing values.")
    task = judge_task(target)
    y = pd.factorize(target, sort=True)[0] if task == CLASSIFIER else target.to_numpy(np.float64)
    cut = round(len(frame) * TRAINING_SHARE)
    return Table(name, task, X.iloc[:cut], y[:cut], X.iloc[cut:], y[cut:])


def is_text(frame: pd.DataFrame) -> np.ndarray:
    return np.array([not is_numeric_dtype(dtype) for dtype in frame.dtypes])


def coded(table: Table) -> Table:
    """The table as float64 arrays: text as codes (0 for a gap), other gaps as the training median."""
    frame = pd.concat([table.X_train, table.X_test])
    for column in frame.columns[is_text(frame)]:
        frame[column] = pd.factorize(frame[column], sort=True)[0] + 1
    X = np.array(frame.to_numpy(np.float64, na_value=np.nan), order="C")
    cut = len(table.y_train)
    for values in X.T:
        if (gaps := np.isnan(values)).any():
            known = values[:cut][~gaps[:cut]]
            values[gaps] = np.median(known) if len(known) else 0
    return Table(table.name, table.task, X[:cut], table.y_train, X[cut:], table.y_test)


def total_rows(training_rows: int) -> int:
    return round(training_rows / TRAINING_SHARE)


def as_frame(X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x").assign(target=y)


def continuous_classes(training_rows: int, classes: int) -> pd.DataFrame:
    rows = total_rows(training_rows)
    return as_frame(*make_classification(rows, 20, n_informative=10, n_classes=classes, random_state=0))


def continuous_regression(training_rows: int) -> pd.DataFrame:
    return as_frame(*make_friedman1(total_rows(training_rows), 10, noise=1, random_state=0))


def noise_levels(training_rows: int) -> pd.DataFrame:
    """A regression on five numbers and 8 levels that matter, beside 100 levels that do not."""
    rows, random = total_rows(training_rows), np.random.default_rng(1)
    X, y = make_friedman1(rows, 5, noise=3, random_state=0)
    group = random.integers(8, size=rows)
    frame = as_frame(X, y + random.normal(scale=3, size=8)[group])
    frame.insert(0, "group", [f"group {level}" for level in group])
    frame.insert(0, "noise", [f"level {level}" for level in random.integers(100, size=rows)])
    return frame


def chosen_tables(settings: Settings, generated: dict[str, Any]) -> Iterator[Table]:
    """The generated tables, then the folder's, each loaded only when its turn comes."""
    files = sorted(settings.data.glob("*.parquet")) if settings.data else []
    loaders = generated | {path.stem: partial(pd.read_parquet, path) for path in files}
    for name, load in loaders.items():
        if settings.wants(name):
            yield split(name, load())


def numeric_tables(settings: Settings) -> Iterator[Table]:
    """Every table, as coded arrays."""
    generated = {
        "generated_2_classes": partial(continuous_classes, settings.rows, 2),
        "generated_10_classes": partial(continuous_classes, settings.rows, 10),
        "generated_regression": partial(continuous_regression, settings.rows),
    }
    return map(coded, chosen_tables(settings, generated))


def text_tables(settings: Settings) -> Iterator[Table]:
    """The tables that have text columns, as frames."""
    # Few rows for each level are what tempts a tree to split on noise.
    generated = {"generated_noise_levels": partial(noise_levels, settings.rows // 25)}
    return (table for table in chosen_tables(settings, generated) if is_text(table.X_train).any())
