"""Carrying out the best split: it is written into the tree, and the node's rows go to its two sides."""

import numpy as np

from bosco.engine.constants import BEYOND, NONE, TIE
from bosco.engine.jit.bits import bit_count, bits_of
from bosco.engine.jit.compiling import inlined, optional, step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.packing import append
from bosco.engine.jit.vectors import (
    WIDE,
    largest,
    load,
    mask_bits,
    maximum,
    minimum,
    smallest,
    store,
    where,
    wide,
)
from bosco.engine.nodes import EXACT, MISSING_LEFT, SAW_MISSING, SUBSET, midpoint
from bosco.engine.ranking import RankedTable
from bosco.engine.splitting.columns import fill_in
from bosco.engine.splitting.loading import load_ordering, splits_by_levels
from bosco.engine.state import (
    MISSING_FIRST,
    MISSING_LAST,
    N_NODES,
    N_SUBSETS,
    WEIGHT,
    Best,
    GrowingTree,
    Levels,
    LoadedColumn,
    Node,
    Sample,
    Settings,
    Work,
)


@inlined
def other_half(sample: Sample, node: Node) -> int:
    """Where the node's rows go."""
    start, half = node.start, sample.half
    return start + half if start < half else start - half


@inlined
def _load_best(work: Work) -> tuple[int, int, int]:
    """Returns the ranks on both sides of the best cut, and how many rows it sends left."""
    load_ordering(work, work.best.column, work.best.ordering)
    fill_in(work.column, work.node.size)
    ranks, cut, below, above, n_left = work.column.ranks, work.best.cut, wide(0), wide(BEYOND), 0
    for at in range(0, work.node.size, WIDE):
        seen = load(ranks, at)
        below = maximum(below, where(seen <= cut, seen, 0))
        above = minimum(above, where(seen > cut, seen, BEYOND))
        n_left += bit_count(mask_bits(seen <= cut))
    return largest(below), smallest(above), n_left


@step
def split(work: Work, at: int) -> int:
    """Write the best split into node `at`, and move the rows. Returns how many went left."""
    best, sample = work.best, work.sample
    by_levels, missing = splits_by_levels(work, best.column), work.table.columns[best.column].n_values
    below, above, n_left = _load_best(work)
    if not by_levels and best.ordering == MISSING_FIRST and below == 0:
        # "Is missing" has one form, with the values on the left.
        best.ordering, best.cut = MISSING_LAST, missing - 1
        below, above, n_left = _load_best(work)
    best.orders_values = best.ordering == MISSING_FIRST or above != missing
    work.tree.nodes[at].column = best.column
    if by_levels:
        _write_subset(work.levels, work, at)
    else:
        _write_cut(work, at, below, above)
    _move(sample.rows, work, 1)
    _move(sample.weights, work, 1)
    _move(sample.labels, work, work.settings.n_outputs)
    _move(sample.targets, work, work.settings.n_outputs)
    return n_left


@optional
def _move(by_output: Span, work: Work, n_outputs: int) -> None:
    """A stable partition without branches, so that a node's rows stay in the table's order.

    Whole vectors are stored, so the left side goes first, and what lies past the node is put back.
    """
    ranks, cut, size = work.column.ranks, work.best.cut, work.node.size
    for output in range(n_outputs):
        values = by_output[2 * output * work.sample.half :]
        source, target, end = values[work.node.start :], values[other_half(work.sample, work.node) :], 0
        after = load(target, size)
        for at in range(0, size, WIDE):
            end = append(target, end, load(source, at), mask_bits(load(ranks, at) <= cut))
        for at in range(0, size, WIDE):
            end = append(target, end, load(source, at), mask_bits(load(ranks, at) > cut))
        store(target, size, after)


@inlined
def _left_is_heavier(node: Node, best: Best) -> bool:
    return best.left_weight > node.totals[WEIGHT] * (0.5 + TIE)


@inlined
def _write_cut(work: Work, at: int, below: int, above: int) -> None:
    best, tree, missing_first = work.best, work.tree, work.best.ordering == MISSING_FIRST
    described = work.table.columns[best.column]
    saw_missing = missing_first | (work.column.high == described.n_values)
    tree.flags[at] |= MISSING_LEFT * where(saw_missing, missing_first, _left_is_heavier(work.node, best))
    tree.flags[at] |= SAW_MISSING * saw_missing
    low, high = below - missing_first, above - missing_first
    if described.first_value == NONE:
        low, high = _rows_with(work.sample, work.node, work.column, below, above)
    tree.neighbours[2 * at], tree.neighbours[2 * at + 1] = low, high if best.orders_values else NONE
    tree.nodes[at].threshold = best.threshold


@inlined
def _rows_with(sample: Sample, node: Node, column: LoadedColumn, below: int, above: int) -> tuple[int, int]:
    """A row of the node for each of two ranks."""
    ranks, rows, low, high = column.ranks, sample.rows[node.start :], wide(0), wide(0)
    for at in range(0, node.size, WIDE):
        low = where(load(ranks, at) == below, load(rows, at), low)
        high = where(load(ranks, at) == above, load(rows, at), high)
    return largest(low), largest(high)


@inlined
def _value_of(table: RankedTable, index: int, neighbour: int) -> float:
    first, source = table.columns[index].first_value, table.source
    if first != NONE:
        return table.values[first + neighbour]
    at = neighbour * source.row_step + index * source.column_step
    return source.doubles[at] if len(source.doubles) else float(source.singles[at])


@step
def write_thresholds(settings: Settings, table: RankedTable, tree: GrowingTree) -> None:
    """Turn neighbours into values. Done for the whole tree at once, the cache misses overlap."""
    for at in range(tree.counts[N_NODES]):
        node, tree.margins[at] = tree.nodes[at], EXACT
        if node.left == at or tree.flags[at] & SUBSET:
            continue
        below, above = tree.neighbours[2 * at], tree.neighbours[2 * at + 1]
        if above == NONE:  # "is missing"
            node.threshold = np.inf
            continue
        low, high = _value_of(table, node.column, below), _value_of(table, node.column, above)
        if not settings.random_cuts:
            node.threshold = midpoint(low, high)
        exponent = bits_of(minimum(node.threshold - low, high - node.threshold)) >> 52 & 0x7FF
        tree.margins[at] = exponent - 1023 if 0 < exponent < 0x7FF else EXACT


@optional
def _write_subset(levels: Levels, work: Work, at: int) -> None:
    tree, cut, last = work.tree, work.best.cut, levels.count - 1
    saw_missing = levels.codes[last] == work.table.columns[work.best.column].n_values
    missing_left = levels.positions[last] <= cut if saw_missing else _left_is_heavier(work.node, work.best)
    number = tree.counts[N_SUBSETS]
    end = tree.subset_starts[number]
    for index in range(levels.count):
        if (levels.positions[index] <= cut) != missing_left:
            # Past the end, only count: the caller makes room and grows the tree again.
            tree.subset_levels[minimum(end, len(tree.subset_levels) - 1)] = levels.codes[index]
            end += 1
    tree.subset_starts[number + 1], tree.counts[N_SUBSETS] = end, number + 1
    tree.nodes[at].threshold = number
    tree.flags[at] |= SUBSET | MISSING_LEFT * missing_left | SAW_MISSING * saw_missing
