"""The condition that sends a row down one branch of a tree. Text, pictures and exports all render this."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from bosco.data import Column
from bosco.engine.nodes import EXACT, MISSING_LEFT, SUBSET
from bosco.model.view import TreeView


class Threshold(NamedTuple):
    """A number on the matrix's scale. Any within less than `room` of it splits the node's rows alike."""

    value: float
    room: float = 0.0


@dataclass(frozen=True, eq=False)
class _OnColumn:
    index: int
    column: Column
    missing: bool  # whether a missing value passes; a level unseen in training is missing


@dataclass(frozen=True, eq=False)
class Between(_OnColumn):
    """above < value <= up_to, for every kind of column but a category. None is no limit.

    With `up_to` at infinity every value passes, and with `above` there none does: "is missing".
    """

    above: Threshold | None = None
    up_to: Threshold | None = None

    def holds(self, values: np.ndarray) -> np.ndarray:
        """For each of a column's encoded values, whether it passes."""
        passes = ~np.isnan(values)
        if self.above is not None:
            passes &= values > self.above.value
        if self.up_to is not None:
            passes &= values <= self.up_to.value
        return passes | (np.isnan(values) & self.missing)


@dataclass(frozen=True, eq=False)
class _OnLevels(_OnColumn):
    def passing(self) -> np.ndarray:
        """For each of the column's levels, whether it passes."""
        raise NotImplementedError

    def holds(self, values: np.ndarray) -> np.ndarray:
        return np.append(self.passing(), self.missing)[np.fmax(values, -1).astype(np.intp)]


@dataclass(frozen=True, eq=False)
class Listed(_OnLevels):
    """The levels with these sorted codes go the other way than missing values, and the rest with them."""

    codes: np.ndarray

    def passing(self) -> np.ndarray:
        passes = np.full(len(self.column.levels), self.missing)
        passes[self.codes] = not self.missing
        return passes


@dataclass(frozen=True, eq=False)
class Placed(_OnLevels):
    """A cut in a table of each level's position, which all of one tree's splits on the column share."""

    positions: np.ndarray
    cut: float
    low_side: bool  # whether positions up to the cut pass, or those above it

    def passing(self) -> np.ndarray:
        return (self.positions <= self.cut) == self.low_side


Condition: TypeAlias = Between | Listed | Placed


def branches(view: TreeView, node: int) -> tuple[Condition, Condition]:
    """What sends a row left, and what sends it right, at an inner node as `tree_` numbers it."""
    arrays, at = view.tree.arrays, view.engine_nodes[node]
    threshold, index, _ = arrays.nodes[at].item()
    column, missing_left = view.model.schema.column(index), bool(arrays.flags[at] & MISSING_LEFT)
    left, right = (index, column, missing_left), (index, column, not missing_left)
    if arrays.flags[at] & SUBSET:
        start, end = arrays.subset_starts[int(threshold) :][:2]
        return Listed(*left, arrays.subset_levels[start:end]), Listed(*right, arrays.subset_levels[start:end])
    if column.kind == "category":
        positions = arrays.order_positions[arrays.order_starts[index] :][: len(column.levels)]
        return Placed(*left, positions, threshold, True), Placed(*right, positions, threshold, False)
    margin = int(arrays.margins[at])
    limit = Threshold(threshold, 0.0 if margin == EXACT else 2.0**margin)
    return Between(*left, up_to=limit), Between(*right, above=limit)


def both(first: Condition, second: Condition) -> Condition:
    """The one condition that says what two on the same column do."""
    missing = first.missing and second.missing
    shared = first.index, first.column, missing
    if isinstance(first, Between) and isinstance(second, Between):
        above = max(filter(None, (first.above, second.above)), default=None)
        return Between(*shared, above, min(filter(None, (first.up_to, second.up_to)), default=None))
    assert not isinstance(first, Between)
    assert not isinstance(second, Between)
    return Listed(*shared, np.flatnonzero((first.passing() & second.passing()) != missing))
