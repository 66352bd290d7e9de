"""Signs that a table's rows are not independent: copies, repeated subjects, dates, and order."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from bosco.cli.columns.kinds import ID_NAME, judge_kind
from bosco.cli.columns.reader import ColumnReader, is_unreadable
from bosco.cli.errors import InputError
from bosco.cli.fitting.preparing import Dataset
from bosco.cli.settings import FileSettings
from bosco.data.column import TIME_KINDS
from bosco.data.spelling import LEVEL_GAPS
from bosco.data.targets import renumbered
from bosco.data.text.columns import code_columns

SUBJECT_NAME = re.compile(
    r"(?i)(customer|client|patient|subject|user|person|participant|member|account|household|student|employee"
    r"|player|speaker|device|session|group)([ _.]?(id|no|nr|num|number|code|name))?\W*"
)
BIRTH_NAME = re.compile("(?i)birth|born|dob")  # a later birth is no later row
FEWEST_GROUPS, FEWEST_DATES, FEWEST_DISTINCT_ROWS = 10, 10, 30
MOST_TEXTS, FIRST_COLUMNS, MOST_COMPANIONS, SAMPLED_ROWS = 30, 10, 200, 3000
COARSE = 0.1  # of a table's different rows: if so many become equal when each column is shuffled
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Subjects:
    name: str
    groups: np.ndarray
    is_named_so: bool


def hash_rows(matrix: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(matrix), np.uint64)
    for numbers in matrix.T:
        hashes ^= numbers.view(np.uint64)
        hashes ^= hashes >> 32
        hashes *= _ODD
    return hashes


def find_copies(matrix: np.ndarray, y: pl.Series) -> np.ndarray | None:
    """A group for each row and its copies, unless there are none, or rows may well be equal by nature."""
    hashes = hash_rows(matrix)
    if (n_patterns := pl.Series(hashes).n_unique()) == len(y):
        return None
    groups = renumbered(hashes ^ y.hash().to_numpy())
    # Rows that are equal by nature often differ in their targets.
    is_by_nature = len(y) - groups.max() - 1 < 0.9 * (len(y) - n_patterns) or is_coarse(matrix)
    return None if is_by_nature else groups


def is_coarse(matrix: np.ndarray) -> bool:
    """Whether the columns have so few values that rows are often equal by chance."""
    distinct = matrix[np.unique(hash_rows(matrix), return_index=True)[1], :MOST_COMPANIONS]
    n_left = pl.Series(hash_rows(np.random.default_rng(0).permuted(distinct, axis=0))).n_unique()
    return len(distinct) < FEWEST_DISTINCT_ROWS or n_left <= (1 - COARSE) * len(distinct)


def groups_in(data: Dataset, name: str) -> np.ndarray:
    """A row with no value in the column is a group of its own."""
    if name in data.places:
        values = data.X.matrix[:, data.places[name]]
    else:
        (cells,) = code_columns([data.unused[name].cast(pl.String).str.strip_chars()])
        values = cells.without(LEVEL_GAPS).by_row(np.arange(len(cells.without(LEVEL_GAPS).counts)))
    return renumbered(
        np.where(np.isnan(values), -1 - np.arange(len(values)), np.unique(values, return_inverse=True)[1])
    )


def find_subjects(data: Dataset) -> Subjects | None:
    """The column that most likely names repeated subjects: by its name, or as other columns go with it."""
    names = [
        name
        for name, one in data.verdicts.items()
        if name in data.places or not is_unreadable(data.unused[name])
    ]
    kinds = {name: data.verdicts[name].kind for name in names}
    free = [name for name in names if not data.verdicts[name].is_stated or kinds[name] == "ignored"]
    hinted = [
        name
        for name in free
        if kinds[name] not in TIME_KINDS and (ID_NAME.search(name) or SUBJECT_NAME.fullmatch(name))
    ]
    texts = [name for name in free if kinds[name] in ("category", "ignored")]
    numbers = [name for name in free[:FIRST_COLUMNS] if kinds[name] == "number"]
    sample = np.random.default_rng(0).permutation(len(data.y))[: 10 * SAMPLED_ROWS]
    for name in dict.fromkeys([*hinted[:MOST_TEXTS], *texts[:MOST_TEXTS], *numbers]):
        if kinds[name] == "number" and (data.X.matrix[:SAMPLED_ROWS, data.places[name]] % 1 > 0).any():
            continue
        if (
            name not in hinted
            and name in data.places
            and not _goes_with_others(data, name, data.X.matrix[sample, data.places[name]], sample)
        ):
            continue
        groups = groups_in(data, name)
        repeats = FEWEST_GROUPS <= groups.max() + 1 <= 0.9 * len(groups)
        if repeats and (
            name in hinted or name in data.places or _goes_with_others(data, name, groups[sample], sample)
        ):
            return Subjects(name, groups, name in hinted)
    return None


def _goes_with_others(data: Dataset, name: str, keys: np.ndarray, rows: np.ndarray) -> bool:
    """Whether two rows with one key share another column of many values, or are close in most columns."""
    order = np.argsort(keys, kind="stable")
    pairs = np.flatnonzero(keys[order][1:] == keys[order][:-1])
    if len(pairs) < 2 * FEWEST_GROUPS or len(keys) - len(pairs) - np.isnan(keys).sum() < 2 * FEWEST_GROUPS:
        return False
    pairs = pairs[:: 1 + len(pairs) // SAMPLED_ROWS]
    columns = [index for other, index in data.places.items() if other != name][:MOST_COMPANIONS]
    first, second = (data.X.matrix[np.ix_(rows[order[own]], columns)] for own in (pairs, pairs + 1))
    is_shared = ((first == second).mean(axis=0) > 0.9) & (
        (first != np.roll(second, len(pairs) // 2, 0)).mean(axis=0) > 0.8
    )
    if data.verdicts[name].kind == "number":  # a quantity that follows from this one is no sign
        return bool((is_shared & (abs(_correlations(first, keys[order[pairs], None])) < 0.5)).any())
    return bool(is_shared.any() or (_correlations(first, second) > 0.6).sum() >= max(2, len(columns) / 2))


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Column by column. A gap counts as 0, and a constant column gives 0."""
    with np.errstate(all="ignore"):
        first, second = (own - own.mean(axis=0) for own in map(np.nan_to_num, (first, second)))
        return np.nan_to_num(
            (first * second).sum(axis=0) / np.sqrt((first**2).sum(axis=0) * (second**2).sum(axis=0))
        )


def times_in(data: Dataset, name: str, files: FileSettings, dates_only: bool = False) -> np.ndarray | None:
    """A column's numbers or dates, even if the model does not use it. None if it holds neither."""
    wanted = ("date",) if dates_only else ("date", "number", "duration")
    if name in data.places:
        return data.X.matrix[:, data.places[name]] if data.verdicts[name].kind in wanted else None
    reader = ColumnReader(files, data.notes.separator)
    opened = reader.open({name: data.unused[name]}, {name: None})
    kind = judge_kind(opened[name], reader.text).kind
    return (
        reader.read(opened, {name: kind}, data.rows)[name].values
        if kind != "ignored" and kind in wanted
        else None
    )


def find_dates(data: Dataset, files: FileSettings) -> tuple[str, np.ndarray] | None:
    """Of the columns of dates, the one that runs most nearly in the file's order."""
    found = dict[str, np.ndarray]()
    names = [
        name
        for name, one in data.verdicts.items()
        if one.kind == "date" or (one.is_stated and one.kind == "ignored")
    ]
    for name in names[:MOST_TEXTS]:
        with suppress(InputError):  # a column may be ignored because it cannot be read
            times = None if BIRTH_NAME.search(name) else times_in(data, name, files, dates_only=True)
            if times is not None and np.isnan(times).mean() < 0.1 and len(np.unique(times)) >= FEWEST_DATES:
                found[name] = times
    return max(
        found.items(),
        key=lambda one: max((np.diff(one[1]) >= 0).mean(), (np.diff(one[1]) <= 0).mean()),
        default=None,
    )


def errors_follow_neighbours(truth: np.ndarray, values: np.ndarray) -> bool:
    """Of rows in the file's order. In a file sorted by its target they do too, which is no sign."""
    steps = np.diff(truth)
    if values.ndim == 1:
        is_sorted, errors = max((steps >= 0).mean(), (steps <= 0).mean()) > 0.99, truth - values
    else:
        shares = values[np.arange(len(truth)), truth]
        is_sorted = np.count_nonzero(steps) < 2 * values.shape[1]
        errors = shares - (np.bincount(truth, shares) / np.bincount(truth).clip(1))[truth]
    return not is_sorted and _correlations(errors[1:, None], errors[:-1, None])[0] > max(
        0.1, 3.5 / len(truth) ** 0.5
    )
