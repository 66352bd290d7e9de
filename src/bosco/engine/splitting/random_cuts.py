"""Extra trees try one threshold in a column, drawn evenly between the node's lowest and highest value."""

import numpy as np

from bosco.engine.jit.bits import uniform
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import maximum, minimum
from bosco.engine.nodes import midpoint
from bosco.engine.ranking import RankedTable
from bosco.engine.splitting.loading import load_ordering
from bosco.engine.state import MISSING_FIRST, MISSING_LAST, LoadedColumn, Node, Work

PROBES = 8  # at each step of a search, so that their cache misses overlap
_CUT_DRAWS = 1 << 32  # the node's random numbers from here on belong to random cuts


@inlined
def values_of(table: RankedTable, index: int) -> Span:
    return table.values[table.columns[index].first_value :]


@inlined
def draw_threshold(node: Node, index: int, lowest: float, highest: float) -> float:
    share = uniform(node.seed, _CUT_DRAWS + 2 * index)
    threshold = lowest * (1 - share) + highest * share
    return threshold if lowest <= threshold < highest else lowest


@inlined
def _rank_at(values: Span, low: int, high: int, threshold: float) -> int:
    """The last rank below `high` whose value is not above the threshold."""
    while high - low > 1:
        stride, passed = (high - low + PROBES - 1) // PROBES, 0
        for probe in range(1, PROBES):
            passed += values[minimum(low + probe * stride, high)] <= threshold
        low += passed * stride
        high = minimum(low + stride, high)
    return low


@step
def _finite_range(node: Node, column: LoadedColumn, values: Span, low: int, high: int) -> tuple[float, float]:
    lowest, highest = np.inf, -np.inf
    for i in range(-1 if column.count < node.size else 0, column.count):
        rank = (column.common if i < 0 else column.ranks[i]) - column.ordering
        if low <= rank <= high and abs(values[rank]) < np.inf:
            lowest, highest = minimum(lowest, values[rank]), maximum(highest, values[rank])
    return lowest, highest


@inlined
def draw_cut(work: Work, index: int) -> tuple[float, int]:
    """A threshold for the loaded column, and its cut in the ordering that is then loaded."""
    column, values, ordering = work.column, values_of(work.table, index), MISSING_LAST
    low, high = column.low, column.high
    if high == work.table.columns[index].n_values:
        load_ordering(work, index, MISSING_FIRST)
        high = work.column.high - 1
        if low < high and uniform(work.node.seed, _CUT_DRAWS + 2 * index + 1) < 0.5:
            ordering = MISSING_FIRST
        load_ordering(work, index, ordering)
    if low == high:  # one value beside missing ones can only be parted from them
        return np.inf, high
    lowest, highest = values[low], values[high]
    if lowest == -np.inf or highest == np.inf:
        lowest, highest = _finite_range(work.node, work.column, values, low, high)
    threshold = draw_threshold(work.node, index, lowest, highest)
    if threshold >= values[high]:  # infinite values are parted from the others when one of those is left
        threshold = midpoint(values[low], values[high])
    return threshold, _rank_at(values, low, high, threshold) + ordering
