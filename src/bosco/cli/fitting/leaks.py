"""Signs that a score misleads: columns that give the target away, repeated rows, and marks of gaps."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl

from bosco.cli.errors import listing, option
from bosco.cli.fitting.scoring import RARE_SHARE, headline_name
from bosco.cli.fitting.structure import is_coarse
from bosco.cli.settings import TaskName
from bosco.cores import thread_count
from bosco.data import EncodedTable
from bosco.engine.threads import blocks, parallel_map

SAMPLE_ROWS, COLUMNS_AT_ONCE = 3000, 256
FEWEST_ROWS = 20
ROWS_OF_A_RARE_CLASS = 50
LEFT_UNEXPLAINED = 0.03  # of the error of guessing
MOST_TERMS = 200  # columns of a table in which a sum is looked for
REPEATED_SHARE = 0.2
MARKED_SHARE, FEWEST_MARKED_ROWS, PURITY = 1 / 3, 15, 0.97  # of a rare class
LOWEST_VALUE = -99  # below it, a whole number may be a mark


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
    what = "a large part of the rare class" if headline_name(y, task) == "roc_auc" else "almost every row"
    leaks = [
        _leak([name], f"Column {name!r} gives {target!r} away: it alone predicts {what}.")
        for name in names[is_alone]
    ]
    others = np.flatnonzero(_are_numbers(X) & ~is_alone)
    if task == "regression" and (terms := _terms(columns[others].T, y[rows].to_numpy())):
        found = names[others[terms]].tolist()
        leaks.append(
            _leak(found, f"Columns {listing(found)} give {target!r} away: it is a weighted sum of them.")
        )
    return leaks


def repeated_rows(X: EncodedTable, copies: np.ndarray | None) -> str | None:
    """With shards: a warning if so many held-out rows have copies that they could not be left out."""
    if copies is None or (share := 1 - float(np.mean(1 / copies))) < REPEATED_SHARE or is_coarse(X.matrix):
        return None
    return (
        f"About {share:.0%} of the rows repeat another row exactly. If they are copies, the model has seen "
        "the rows that it is scored on, and the score is too high."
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
    ordered = target.astype(np.float32)[np.argsort(columns)]
    steps = np.diff(ordered)
    if task == "regression":
        return np.mean(steps**2, axis=1) < LEFT_UNEXPLAINED * target.var()
    shares = np.unique(target, return_counts=True)[1] / len(target)
    borders, by_chance = len(shares) - 1, steps.shape[1] * (1 - np.sum(shares**2))
    # Even a perfect column disagrees once at each border between two classes.
    is_clear = by_chance >= 3 * borders + 5
    agree = is_clear & (np.count_nonzero(steps, axis=1) - borders <= LEFT_UNEXPLAINED * by_chance)
    if len(shares) != 2 or shares.min() >= RARE_SHARE:
        return agree
    # Of a rare class, it is enough to rank a good part together, with hardly a false alarm among them.
    found = np.cumsum(ordered == 1 + shares.argmin(), axis=1)

    def has_pure_run(share: float) -> np.ndarray:
        width = max(FEWEST_MARKED_ROWS, int(share * found[0, -1]))
        return (found[:, width:] - found[:, :-width]).max(axis=1) >= PURITY * width

    # An honest predictor has a pure end too, but the other class is not all at one value, as with a fee of 0.
    others = np.nan_to_num(columns[:, target != 1 + shares.argmin()], nan=np.inf)
    is_flat = (others == np.sort(others)[:, [others.shape[1] // 2]]).mean(axis=1) > 0.9
    return agree | has_pure_run(0.85) | (is_flat & has_pure_run(MARKED_SHARE))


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
