"""How much trees' losses rise when a column takes its values from other rows.

A row's path changes only where a split on the column sends the *donor* of its new value the
other way. So one traversal finds those forks for all the columns. Only the *detours* that start at
them are traversed again.
"""

import numpy as np

from bosco.engine.jit.bits import random_below, random_bits
from bosco.engine.jit.compiling import inlined, kernel, step
from bosco.engine.jit.memory import Element, Span, Struct, prefetch
from bosco.engine.jit.vectors import minimum, where
from bosco.engine.nodes import MIXED, leaf_class, leaf_number
from bosco.engine.predicting.leaves import SHARES, VALUES, leaf_value
from bosco.engine.predicting.routing import PackedForest, PackedTree, next_node, splits_categories

BLOCK = 256  # rows
# A row on its way down a tree. `turn` is the row's place in its block.
_CURSOR = np.dtype([("turn", "i4"), ("donor", "i4"), ("column", "i4"), ("node", "i4")])


class Shuffle(Struct):
    """A chunk of rows in random order, and one thread's memory for shuffling its columns."""

    cells: Span
    truth: Span  # rows x outputs: targets, or classes numbered on from one output to the next
    unit: float  # in which errors are measured, so that their squares are in range
    rises: Span  # rows x columns: summed over the trees
    shifts: Span  # by column: how many rows further on the donor is
    forked: Span  # block x columns: all 0 between blocks
    cursors: Span
    detours: Span
    unfinished: Span  # detours by number
    losses: Span  # of a block's rows as they are
    votes: Span


def new_shuffle(forest: PackedForest, cells: Span, truth: Span, unit: float) -> Shuffle:
    most = min(BLOCK, len(cells)) * forest.width + 1
    return Shuffle(
        cells=cells,
        truth=truth,
        unit=unit,
        rises=np.zeros(cells.shape),
        shifts=np.empty(forest.width, np.int32),
        forked=np.zeros(most, np.uint8),
        cursors=np.empty(BLOCK, _CURSOR),
        detours=np.empty(most, _CURSOR),
        unfinished=np.empty(most, np.int32),
        losses=np.empty(BLOCK),
        votes=np.zeros(forest.n_sums),
    )


@kernel
def add_rises(
    forest: PackedForest, tree: PackedTree, shuffle: Shuffle, rows: Span, seed: int, draw: int
) -> None:
    """Shuffle each column among two or more `rows`. They are in random order, so a rotation does it."""
    width, own_seed = forest.width, random_bits(seed, draw)
    for column in range(width):
        shuffle.shifts[column] = 1 + random_below(own_seed, column, len(rows) - 1)
    for start in range(0, len(rows), BLOCK):
        if splits_categories(tree):
            n_detours = _traverse_block(forest, tree, shuffle, rows, start, True)
        else:
            n_detours = _traverse_block(forest, tree, shuffle, rows, start, False)
        for turn in range(minimum(BLOCK, len(rows) - start)):
            leaf = tree.nodes[shuffle.cursors[turn].node]
            shuffle.losses[turn] = _loss(forest, tree, shuffle, leaf, rows[start + turn])
        for i in range(n_detours):
            detour = shuffle.detours[i]
            row = rows[start + detour.turn]
            loss = _loss(forest, tree, shuffle, tree.nodes[detour.node], row)
            shuffle.rises[row * width + detour.column] += loss - shuffle.losses[detour.turn]
            shuffle.forked[detour.turn * width + detour.column] = 0


@inlined
def _traverse_block(
    forest: PackedForest, tree: PackedTree, shuffle: Shuffle, rows: Span, start: int, by_levels: bool
) -> int:
    n_detours = _find_forks(tree, shuffle, forest.width, rows, start, by_levels)
    _follow_detours(tree, shuffle, forest.width, rows[start:], n_detours, by_levels)
    return n_detours


@inlined
def _find_forks(
    tree: PackedTree, shuffle: Shuffle, width: int, rows: Span, start: int, by_levels: bool
) -> int:
    """Send a block of rows down, and start a detour at each column's first fork. Returns how many."""
    nodes, cells, forked, shifts = tree.nodes, shuffle.cells, shuffle.forked, shuffle.shifts
    cursors, detours, unfinished = shuffle.cursors, shuffle.detours, shuffle.unfinished
    count, n_detours = minimum(BLOCK, len(rows) - start), 0
    for turn in range(count):
        cursors[turn].node, unfinished[turn] = 0, turn
    while count:
        n_unfinished = 0
        for i in range(count):
            turn = unfinished[i]
            at = cursors[turn].node
            column = nodes[at].column
            further = start + turn + shifts[column]
            donor = rows[where(further < len(rows), further, further - len(rows))]
            own = next_node(tree, nodes, at, cells[rows[start + turn] * width + column], by_levels)
            other = next_node(tree, nodes, at, cells[donor * width + column], by_levels)
            prefetch(nodes, own)
            detour, earlier = detours[n_detours], forked[turn * width + column]
            detour.turn, detour.donor, detour.column, detour.node = turn, donor, column, other
            n_detours += (own != other) & (earlier == 0)
            forked[turn * width + column] = earlier | (own != other)
            cursors[turn].node, unfinished[n_unfinished] = own, turn
            n_unfinished += own != at
        count = n_unfinished
    return n_detours


@inlined
def _follow_detours(
    tree: PackedTree, shuffle: Shuffle, width: int, rows: Span, count: int, by_levels: bool
) -> None:
    nodes, cells, detours, unfinished = tree.nodes, shuffle.cells, shuffle.detours, shuffle.unfinished
    for i in range(count):
        unfinished[i] = i
    while count:
        n_unfinished = 0
        for i in range(count):
            number = unfinished[i]
            detour = detours[number]
            at = detour.node
            column = nodes[at].column
            source = where(column == detour.column, detour.donor, rows[detour.turn])
            following = next_node(tree, nodes, at, cells[source * width + column], by_levels)
            prefetch(nodes, following)
            detour.node, unfinished[n_unfinished] = following, number
            n_unfinished += following != at
        count = n_unfinished


@inlined
def _loss(forest: PackedForest, tree: PackedTree, shuffle: Shuffle, leaf: Element, row: int) -> float:
    """Summed over the outputs: the squared error, or half the Brier score."""
    if forest.leaf_kind == VALUES:
        loss, n_outputs = 0.0, forest.n_sums
        for output in range(n_outputs):
            value = tree.leaf_values[leaf_number(leaf) * n_outputs + output]
            error = (value - shuffle.truth[row * n_outputs + output]) / shuffle.unit
            loss += error * error
        return loss
    if leaf_class(leaf) != MIXED:  # only a tree with one output has such leaves
        return 1.0 * (leaf_class(leaf) != shuffle.truth[row])
    return _mixed_loss(forest, tree, shuffle, leaf, row)


@step
def _mixed_loss(forest: PackedForest, tree: PackedTree, shuffle: Shuffle, leaf: Element, row: int) -> float:
    n_outputs, number = forest.class_outputs[forest.n_sums - 1] + 1, leaf_number(leaf)
    squares = float(n_outputs)
    for output in range(n_outputs):
        right = int(shuffle.truth[row * n_outputs + output])
        squares -= 2 * leaf_value(forest, tree, leaf, right, shuffle.votes)
    if forest.leaf_kind != SHARES:
        return (squares + n_outputs) / 2
    for entry in range(tree.leaf_starts[number], tree.leaf_starts[number + 1]):
        squares += tree.leaf_values[entry] * tree.leaf_values[entry]
    return squares / 2
