"""The splits that one column offers a node, by the engine's rules: cuts, subsets of levels, or branches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bosco.data import Column
from bosco.engine.nodes import find_midpoints, midpoint
from bosco.engine.splitting.levels import EXHAUSTIVE_LIMIT
from bosco.explaining.split_tables.impurities import FirstGroups, Groups, NodeTargets, Prefixes, Subsets
from bosco.model import Between, Condition, Listed, Threshold


@dataclass(frozen=True)
class Candidates:
    """Some splits of one column. Without `right`, it is one multiway split, and `left` has its branches."""

    index: int
    thresholds: np.ndarray  # NaN for a category
    left: Prefixes | Groups
    right: Prefixes | Groups | None
    condition: Callable[[int], Condition] | None  # what sends a row left, for one of the splits


def _cuts(order: np.ndarray, ends: np.ndarray) -> tuple[Prefixes, Prefixes]:
    return Prefixes(order, ends), Prefixes(order[::-1], len(order) - 2 - ends)


def _up_to(index: int, column: Column, missing: bool, values: np.ndarray, at: int) -> Between:
    """The condition of one cut among a column's distinct values. The last parts missing from the rest."""
    if at == len(values) - 1:
        return Between(index, column, missing, up_to=Threshold(np.inf))
    low, high = values[at : at + 2].tolist()
    middle = midpoint(low, high)
    return Between(index, column, missing, up_to=Threshold(middle, min(middle - low, high - middle) / 2))


def number_splits(index: int, column: Column, values: np.ndarray) -> Iterator[Candidates]:
    """A cut between each two neighbouring values. Missing values are tried on the right and on the left."""
    missing = np.flatnonzero(np.isnan(values))
    order = np.argsort(values)[: len(values) - len(missing)]
    if len(order) == 0:
        return
    ordered = values.take(order)
    ends = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(order) - 1)
    distinct = ordered.take(ends)
    thresholds, words = np.empty(len(distinct) - 1), partial(_up_to, index, column)
    find_midpoints(distinct, thresholds)
    if len(missing) == 0:
        yield Candidates(index, thresholds, *_cuts(order, ends[:-1]), partial(words, False, distinct))
        return
    last = _cuts(np.append(order, missing), ends)
    first = _cuts(np.append(missing, order), ends[:-1] + len(missing))
    yield Candidates(index, np.append(thresholds, np.inf), *last, partial(words, False, distinct))
    yield Candidates(index, thresholds, *first, partial(words, True, distinct))


def _passing(index: int, column: Column, codes: np.ndarray) -> Listed:
    """The condition that passes these codes, in which missing comes after the last level."""
    passes = np.zeros(len(column.levels) + 1, bool)
    passes[codes] = True
    return Listed(index, column, bool(passes[-1]), np.flatnonzero(passes[:-1] != passes[-1]))


def level_codes(column: Column, values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), len(column.levels), values).astype(np.intp)


def branches_taken(conditions: Sequence[Condition], values: np.ndarray) -> np.ndarray:
    """For each of a column's values, which of a split's branches it takes."""
    if isinstance(conditions[0], Between):
        return np.argmax([condition.holds(values) for condition in conditions], axis=0)
    # A multiway split may have thousands of branches, so test each on the levels and not on the rows.
    column = conditions[0].column
    by_code = np.zeros(len(column.levels) + 1, np.intp)
    for number, condition in enumerate(conditions):
        assert not isinstance(condition, Between)
        by_code[np.append(condition.passing(), condition.missing)] = number
    return by_code[level_codes(column, values)]


def _subset(index: int, column: Column, codes: np.ndarray, members: np.ndarray, at: int) -> Listed:
    return _passing(index, column, codes[members[at]])


def _first_levels(index: int, column: Column, codes: np.ndarray, at: int) -> Listed:
    return _passing(index, column, codes[: at + 1])


def _ordered_splits(
    index: int, column: Column, codes: np.ndarray, numbers: np.ndarray, by_key: np.ndarray
) -> Candidates:
    left, right = (FirstGroups(numbers, *side) for side in _cuts(by_key, np.arange(len(codes) - 1)))
    condition = partial(_first_levels, index, column, codes[by_key])
    return Candidates(index, np.full(len(codes) - 1, np.nan), left, right, condition)


def subset_splits(
    index: int, column: Column, codes: np.ndarray, numbers: np.ndarray, members: np.ndarray
) -> Candidates:
    sides = Subsets(numbers, members), Subsets(numbers, ~members)
    condition = partial(_subset, index, column, codes, members)
    return Candidates(index, np.full(len(members), np.nan), *sides, condition)


def level_splits(
    index: int,
    column: Column,
    values: np.ndarray,
    targets: NodeTargets,
    multiway: bool,
    positions: np.ndarray | None,
) -> Iterator[Candidates]:
    """`positions` is the fixed order of the levels, if the tree has one, as those of a forest do."""
    codes, numbers = np.unique(level_codes(column, values), return_inverse=True)
    if len(codes) < 2:
        return
    if positions is not None:
        by_key = np.argsort(np.append(positions, len(positions))[codes])
        yield _ordered_splits(index, column, codes, numbers, by_key)
        if codes[-1] == len(column.levels) and len(codes) > 2:
            yield _ordered_splits(index, column, codes, numbers, np.roll(by_key, 1))
    elif multiway:
        yield Candidates(index, np.array([np.nan]), Groups(numbers), None, None)
    elif len(codes) <= EXHAUSTIVE_LIMIT:
        members = np.arange(1, 1 << len(codes) - 1)[:, None] >> np.arange(len(codes)) & 1
        yield subset_splits(index, column, codes, numbers, members.astype(bool))
    else:
        weights = np.bincount(numbers, targets.weights)
        means = [np.bincount(numbers, amounts) / weights for amounts in targets.summands()]
        two_classes = targets.criterion.classifies and len(means) == 2 and targets.y.shape[1] == 1
        for keys in means[: 1 if two_classes else None]:
            yield _ordered_splits(index, column, codes, numbers, np.argsort(keys, kind="stable"))
