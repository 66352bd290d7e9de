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
    r"(?i)id|(customer|client|patient|subject|user|person|participant|member|account|household|student"
    r"|employee|player|speaker)([ _.]?(id|no|nr|num|number|code|name))?\W*"
)
BIRTH_NAME = re.compile("(?i)birth|(^|[^a-z])(born|dob)($|[^a-z])")  # a later birth is no later row
DATE_NAME = re.compile("(?i)(^|[^a-z])(date|timestamp)$")  # such a column may hold 20240131, or seconds
MANY_GROUPS, FEW_ROWS_EACH = 50, 15
FEWEST_GROUPS, FEWEST_DATES, FEWEST_DISTINCT_ROWS = 10, 10, 30
MOST_TEXTS, FIRST_COLUMNS, MOST_COMPANIONS, SAMPLED_ROWS = 30, 10, 200, 3000
COARSE = 0.1  # of a table's different rows: if so many become equal when each column is shuffled
# Of the rows that repeat another, those that must repeat its target too. Fewer if a column is fine.
AGREEING = {False: 0.9, True: 0.6}
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Subjects:
    name: str
    groups: np.ndarray
    is_named_so: bool
    may_be_category: bool = False  # its groups are so few and large that new rows may well be of the same


def hash_rows(matrix: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(matrix), np.uint64)
    for numbers in matrix.T:
        hashes ^= numbers.view(np.uint64)
        hashes ^= hashes >> 32
        hashes *= _ODD
    return hashes


def find_copies(matrix: np.ndarray, y: pl.Series) -> np.ndarray | None:
    """A group for each row and its copies, unless there are none, or rows may well be equal by nature."""
    # Whole numbers that never repeat, such as references, may be all that tells a copy from its row.
    if len(y) <= SAMPLED_ROWS * 10:
        is_own = (np.diff(np.sort(matrix.T), axis=1) > 0).all(axis=1) & (matrix[:FEWEST_GROUPS] % 1 == 0).all(
            axis=0
        )
        matrix = matrix[:, ~is_own] if 0 < is_own.sum() < len(is_own) else matrix
    hashes = hash_rows(matrix)
    if (n_patterns := pl.Series(hashes).n_unique()) == len(y):
        return None
    # Rows that are equal by nature often differ in their targets.
    n_copies = len(y) - pl.Series(hashes ^ y.hash().to_numpy()).n_unique()
    is_fine = any(2 * len(np.unique(column)) > n_patterns for column in matrix.T[:FIRST_COLUMNS])
    is_by_nature = n_copies < AGREEING[is_fine] * (len(y) - n_patterns) or is_coarse(matrix)
    return None if is_by_nature else renumbered(hashes)


def is_coarse(matrix: np.ndarray) -> bool:
    """Whether the columns have so few values that rows are often equal by chance."""
    distinct = matrix[np.unique(hash_rows(matrix), return_index=True)[1], :MOST_COMPANIONS]
    if len(distinct) < FEWEST_DISTINCT_ROWS:
        return (
            sum(len(np.unique(column)) > max(FEWEST_GROUPS, 0.8 * len(distinct)) for column in distinct.T) < 2
        )
    n_left = pl.Series(hash_rows(np.random.default_rng(0).permuted(distinct, axis=0))).n_unique()
    return distinct.shape[1] < 2 or n_left <= (1 - COARSE) * len(distinct)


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


def find_subjects(data: Dataset, copies: np.ndarray | None) -> Subjects | None:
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
    sample, found = np.random.default_rng(0).permutation(len(data.y))[: 10 * SAMPLED_ROWS], []
    ranks, n_different = data.y.rank().to_numpy()[sample], len(data.y) if copies is None else copies.max() + 1
    table = np.c_[data.X.matrix[sample, :MOST_COMPANIONS], ranks]
    for name in dict.fromkeys([*hinted[:MOST_TEXTS], *texts[:MOST_TEXTS], *numbers]):
        is_used = name in data.places
        keys = data.X.matrix[sample, data.places[name]] if is_used else groups_in(data, name)[sample]
        own = [data.places[name]] if is_used and data.places[name] < MOST_COMPANIONS else []
        likeness, go_together = _within_groups(keys, np.delete(table, own, axis=1))
        if go_together or name in hinted:
            groups = groups_in(data, name)
            if FEWEST_GROUPS <= (n_groups := groups.max() + 1) <= 0.9 * n_different:
                are_large = n_groups < MANY_GROUPS and len(groups) > FEW_ROWS_EACH * n_groups
                may_be_category = are_large and is_used and not SUBJECT_NAME.fullmatch(name)
                found.append(
                    (not may_be_category, likeness, Subjects(name, groups, name in hinted, may_be_category))
                )
    # Several columns may fit, and an id among them is the plainest to name.
    return max(found, key=lambda one: (one[0], one[1] + 0.1 * one[2].is_named_so))[2] if found else None


def _within_groups(keys: np.ndarray, table: np.ndarray) -> tuple[float, bool]:
    """How alike two rows with one key are in the last column, and whether that key seems to name a subject.

    Rows with the next key are the yardstick: those of a quantity are nearly as alike, and those of an id not.
    """
    order = np.argsort(keys, kind="stable")[: np.count_nonzero(keys == keys)]
    is_same = keys[order][1:] == keys[order][:-1]
    if min(is_same.sum(), (~is_same).sum() + 1) < FEWEST_GROUPS:
        return 0, False
    found = []
    for pairs in (np.flatnonzero(is_same), np.flatnonzero(~is_same)):
        first, second = (table[order[step + pairs[:: 1 + len(pairs) // SAMPLED_ROWS]]] for step in (0, 1))
        found.append((_correlations(first, second), (first == second).mean(axis=0)))
    (close, equal), (next_close, next_equal) = found
    is_close, is_shared = (close > 0.6) & (close - next_close > 0.5), (equal > 0.9) & (next_equal < 0.2)
    are_signs = is_shared[:-1].any() or is_close[:-1].sum() >= max(2, table.shape[1] // 2)
    are_enough = min(is_same.sum(), (~is_same).sum()) >= 2 * FEWEST_GROUPS
    return close[-1], bool(are_enough and (are_signs or (is_close[-1] and close[-1] > 0.85)))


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
    """Of the columns of dates, the one along which neighbours' targets are most alike."""
    found, ranks = [], data.y.rank().to_numpy()[:, None]
    names = [
        name
        for name, one in data.verdicts.items()
        if one.kind == "date" or (one.is_stated and one.kind == "ignored") or DATE_NAME.search(name)
    ]
    for name in names[:MOST_TEXTS]:
        with suppress(InputError):  # a column may be ignored because it cannot be read
            times = (
                None if BIRTH_NAME.search(name) else times_in(data, name, files, not DATE_NAME.search(name))
            )
            if times is not None and np.isnan(times).mean() < 0.5 and len(np.unique(times)) >= FEWEST_DATES:
                ordered, is_rising = ranks[np.argsort(times)], (np.diff(times) >= 0).mean() > 0.9
                found.append((_correlations(ordered[1:], ordered[:-1])[0] + is_rising / 2, name, times))
    return max(found, key=lambda one: one[0])[1:] if found else None


def errors_follow_neighbours(truth: np.ndarray, values: np.ndarray) -> bool:
    """Of rows in the file's order. In a file sorted by its target they do too, which is no sign."""
    steps = np.diff(truth)
    if values.ndim == 1:
        is_sorted, errors = max((steps >= 0).mean(), (steps <= 0).mean()) > 0.99, truth - values
    else:
        commonest = np.bincount(truth).argmax()
        is_sorted = np.count_nonzero(steps) < 2 * values.shape[1]
        errors = (truth == commonest) - values[:, commonest]
    return not is_sorted and _correlations(errors[1:, None], errors[:-1, None])[0] > max(
        0.05, 3.5 / len(truth) ** 0.5
    )
