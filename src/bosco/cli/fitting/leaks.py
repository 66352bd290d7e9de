"""Signs that a score is too good to be true: columns that give the target away, and repeated rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bosco.cli.errors import listing, option
from bosco.cli.settings import TaskName

SAMPLE_ROWS = 3000
FEWEST_ROWS = 20
ROWS_OF_A_RARE_CLASS = 50
LEFT_UNEXPLAINED = 0.03  # of the error of guessing
MOST_TERMS = 200  # columns of a table in which a sum is looked for
REPEATED_SHARE, MANY_VALUES = 0.2, 50


@dataclass(frozen=True)
class Leak:
    columns: list[str]
    message: str


def find_leaks(X: pl.DataFrame, y: pl.Series, task: TaskName) -> list[Leak]:
    if len(y) < FEWEST_ROWS:
        return []
    rows = _sample(y, task)
    sample, target = X[rows], y[rows].rank("dense" if task == "classification" else "average").to_numpy()
    matrix = np.column_stack([_numbers(values) for values in sample])
    alone = [name for at, name in enumerate(X.columns) if _predicts_alone(matrix[:, at], target, task)]
    leaks = [
        _leak([name], f"Column {name!r} gives {y.name!r} away: it alone predicts almost every row.")
        for name in alone
    ]
    others = [
        index
        for index, (name, dtype) in enumerate(X.schema.items())
        if dtype == pl.Float64 and name not in alone
    ]
    if task == "regression" and (terms := _terms(matrix[:, others], y[rows].to_numpy())):
        names = [X.columns[others[term]] for term in terms]
        finding = f"Columns {listing(names)} give {y.name!r} away: it is a weighted sum of them."
        leaks.append(_leak(names, finding))
    return leaks


def repeated_rows(X: pl.DataFrame, y: pl.Series, copies: np.ndarray | None = None) -> str | None:
    """A warning, if rows repeat although some column has too many values for that to be chance.

    If the rows are a sample, `copies` says how often each one occurs in the whole table.
    """
    if copies is None:
        n_repeats = len(y) - X.with_columns(y).hash_rows().n_unique()
        share, how_many = n_repeats / len(y), f"{n_repeats:,} of the {len(y):,} rows"
    else:
        share = 1 - float(np.mean(1 / copies))  # All but one of a row's copies are repeats.
        how_many = f"About {share:.0%} of the rows"
    if share < REPEATED_SHARE or max(values.n_unique() for values in X) < MANY_VALUES:
        return None
    return (
        f"{how_many} repeat another row exactly. If they are copies, the model has seen the rows that it is "
        "scored on, and the score is too high."
    )


def _sample(y: pl.Series, task: TaskName) -> np.ndarray:
    """A shuffled sample of rows. In a file sorted by its target, tied values would seem to predict it."""
    random = np.random.default_rng(0)
    rows = random.permutation(len(y))
    if task == "regression" or len(y) <= SAMPLE_ROWS:
        return rows[:SAMPLE_ROWS]
    # Keep extra rows of rare classes: a plain sample would have too few to show a leak.
    place = pl.int_range(pl.len())
    fewest = min(ROWS_OF_A_RARE_CLASS, SAMPLE_ROWS // y.n_unique())
    is_taken = y[rows].to_frame("y").select((place < SAMPLE_ROWS) | (place.over("y") < fewest))
    return random.permutation(rows[is_taken.to_series().to_numpy()])


def _leak(names: list[str], finding: str) -> Leak:
    flags = " ".join(option("--ignore", name) for name in names[:5])
    return Leak(names, f"{finding} If that is not known when you predict, fit again with {flags}.")


def _numbers(values: pl.Series) -> np.ndarray:
    numbers = values.rank("dense") if values.dtype == pl.String else values.to_physical()
    return numbers.cast(pl.Float64).to_numpy()


def _predicts_alone(column: np.ndarray, target: np.ndarray, task: TaskName) -> bool:
    """Whether rows that are neighbours in the column agree on the target far more than any two rows do."""
    steps = np.diff(target[np.argsort(column, kind="stable")].astype(np.float64))
    if task == "regression":
        return bool(np.mean(steps**2) < LEFT_UNEXPLAINED * target.var())
    shares = np.unique(target, return_counts=True)[1] / len(target)
    borders, by_chance = len(shares) - 1, len(steps) * (1 - np.sum(shares**2))
    # Even a perfect column disagrees once at each border between two classes.
    is_clear = by_chance >= 3 * borders + 5
    return bool(is_clear and np.count_nonzero(steps) - borders <= LEFT_UNEXPLAINED * by_chance)


def _terms(matrix: np.ndarray, y: np.ndarray) -> list[int]:
    """The columns of which the target is an exact weighted sum, if there are such."""
    is_known = np.isfinite(matrix)
    usable = np.flatnonzero(is_known.mean(axis=0) > 0.9)
    rows = is_known[:, usable].all(axis=1)
    if not 0 < len(usable) <= min(MOST_TERMS, rows.sum() / 3):
        return []
    table = np.column_stack([matrix[rows][:, usable], y[rows]])
    table -= table.mean(axis=0)
    table /= np.where(table.any(axis=0), np.abs(table).max(axis=0), 1)
    weights = np.linalg.lstsq(table[:, :-1], table[:, -1])[0]
    if np.std(table[:, :-1] @ weights - table[:, -1]) >= 1e-3 * np.std(table[:, -1]):
        return []
    return usable[np.abs(weights) > 1e-2].tolist()
