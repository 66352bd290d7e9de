"""Signs that a score misleads: columns that give the target away, repeated rows, and marks of gaps."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl

from bosco.cli.errors import listing, option
from bosco.cli.settings import TaskName
from bosco.cores import thread_count
from bosco.data import EncodedTable
from bosco.engine.threads import blocks, parallel_map

SAMPLE_ROWS, COLUMNS_AT_ONCE = 3000, 256
FEWEST_ROWS = 20
ROWS_OF_A_RARE_CLASS = 50
LEFT_UNEXPLAINED = 0.03  # of the error of guessing
MOST_TERMS = 200  # columns of a table in which a sum is looked for
REPEATED_SHARE, MANY_VALUES = 0.2, 50
LOWEST_VALUE = -99  # below it, a whole number may be a mark
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Leak:
    columns: list[str]
    message: str


def find_leaks(X: EncodedTable, y: pl.Series, target: str, task: TaskName) -> list[Leak]:
    if len(y) < FEWEST_ROWS:
        return []
    rows, names = _sample(y, task), np.array(X.schema.names, object)
    columns = X.matrix.T.take(rows, axis=1)
    ranks = y[rows].rank("dense" if task == "classification" else "average").to_numpy()
    parts = blocks(len(columns), COLUMNS_AT_ONCE)
    is_alone = np.concatenate(
        parallel_map(lambda part: _predict_alone(columns[part], ranks, task), parts, thread_count(None))
    )
    leaks = [
        _leak([name], f"Column {name!r} gives {target!r} away: it alone predicts almost every row.")
        for name in names[is_alone]
    ]
    others = np.flatnonzero(_are_numbers(X) & ~is_alone)
    if task == "regression" and (terms := _terms(columns[others].T, y[rows].to_numpy())):
        found = names[others[terms]].tolist()
        leaks.append(
            _leak(found, f"Columns {listing(found)} give {target!r} away: it is a weighted sum of them.")
        )
    return leaks


def repeated_rows(X: EncodedTable, y: pl.Series, copies: np.ndarray | None = None) -> str | None:
    """A warning, if rows repeat although some column has too many values for that to be chance.

    If the rows are a sample, `copies` says how often each one occurs in the whole table.
    """
    if copies is None:
        hashes = y.hash().to_numpy().copy()
        for numbers in X.matrix.T:
            hashes ^= numbers.view(np.uint64)
            hashes ^= hashes >> 32
            hashes *= _ODD
        n_repeats = len(y) - pl.Series(hashes).n_unique()
        share, how_many = n_repeats / len(y), f"{n_repeats:,} of the {len(y):,} rows"
    else:
        share = 1 - float(np.mean(1 / copies))  # All but one of a row's copies are repeats.
        how_many = f"About {share:.0%} of the rows"
    if share < REPEATED_SHARE or all(len(np.unique(numbers)) < MANY_VALUES for numbers in X.matrix.T):
        return None
    return (
        f"{how_many} repeat another row exactly. If they are copies, the model has seen the rows that it is "
        "scored on, and the score is too high."
    )


def doubtful_marks(X: EncodedTable, y: pl.Series, target: str) -> list[str]:
    """Warnings of numbers such as -999, which recur far below all the others and may stand for a gap."""
    low = np.flatnonzero(_are_numbers(X) & (np.fmin.reduce(X.matrix) <= LOWEST_VALUE)).tolist()
    columns, names = (
        {X.schema.column(index).name: X.matrix[:, index] for index in low},
        defaultdict[float, list[str]](list),
    )
    for name, numbers in (columns | ({target: y.to_numpy()} if y.dtype.is_float() else {})).items():
        lowest = float(np.nanmin(numbers))
        if (
            lowest <= LOWEST_VALUE
            and lowest.is_integer()
            and 2 < (numbers == lowest).sum() == (numbers <= lowest / 4).sum()
        ):
            names[lowest].append(name)
    return [
        f"{mark:.0f} recurs far below every other value in {listing(own)}. If it means that the value is "
        f"missing, fit again with --missing {mark:.0f}."
        for mark, own in names.items()
    ]


def _are_numbers(X: EncodedTable) -> np.ndarray:
    return ~np.isin(np.arange(X.shape[1]), [index for index, _ in X.schema.described])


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


def _predict_alone(columns: np.ndarray, target: np.ndarray, task: TaskName) -> np.ndarray:
    """For each column: whether neighbours in it agree on the target far more than any two rows do."""
    steps = np.diff(target.astype(np.float32)[np.argsort(columns)])
    if task == "regression":
        return np.mean(steps**2, axis=1) < LEFT_UNEXPLAINED * target.var()
    shares = np.unique(target, return_counts=True)[1] / len(target)
    borders, by_chance = len(shares) - 1, steps.shape[1] * (1 - np.sum(shares**2))
    # Even a perfect column disagrees once at each border between two classes.
    is_clear = by_chance >= 3 * borders + 5
    return is_clear & (np.count_nonzero(steps, axis=1) - borders <= LEFT_UNEXPLAINED * by_chance)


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
