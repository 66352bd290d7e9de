"""How much trees' losses rise when a column takes its values from other rows.

A row's path changes only where a split on the column sends the *donor* of its new value the
other way. So one walk finds those forks for all the columns, and only the detours are walked again.
"""

import numpy as np

from bosco.engine.jit.bits import random_below, random_bits
from bosco.engine.jit.compiling import inlined, kernel, step
from bosco.engine.jit.memory import Element, Span, Struct, prefetch
from bosco.engine.jit.vectors import minimum, where
from bosco.engine.nodes import MIXED, leaf_class, leaf_number
from bosco.engine.predicting.leaves import SHARES, VALUES, PackedForest, leaf_answer
from bosco.engine.predicting.routing import PackedTree, asks_levels, next_node

BLOCK = 256  # rows
# `turn` is a row's place in its block.
_WALKER = np.dtype([("turn", "i4"), ("donor", "i4"), ("column", "i4"), ("node", "i4")])


class Shuffle(Struct):
    """A chunk of rows in random order, and one thread's memory for shuffling its columns."""

    cells: Span
    truth: Span  # rows x outputs: targets, or classes numbered on from one output to the next
    unit: float  # in which errors are measured, so that their squares are in range
    rises: Span  # rows x columns: summed over the trees
    shifts: Span  # by column: how many rows further on the donor is
    forked: Span  # block x columns: all 0 between blocks
    walkers: Span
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
        walkers=np.empty(BLOCK, _WALKER),
        detours=np.empty(most, _WALKER),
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
        if asks_levels(tree):
            n_detours = _walk_block(forest, tree, shuffle, rows, start, True)
        else:
            n_detours = _walk_block(forest, tree, shuffle, rows, start, False)
        for turn in range(minimum(BLOCK, len(rows) - start)):
            leaf = tree.nodes[shuffle.walkers[turn].node]
            shuffle.losses[turn] = _loss(forest, tree, shuffle, leaf, rows[start + turn])
        for i in range(n_detours):
            detour = shuffle.detours[i]
            row = rows[start + detour.turn]
            loss = _loss(forest, tree, shuffle, tree.nodes[detour.node], row)
            shuffle.rises[row * width + detour.column] += loss - shuffle.losses[detour.turn]
            shuffle.forked[detour.turn * width + detour.column] = 0


@inlined
def _walk_block(
    forest: PackedForest, tree: PackedTree, shuffle: Shuffle, rows: Span, start: int, by_levels: bool
) -> int:
    n_detours = _find_forks(tree, shuffle, forest.width, rows, start, by_levels)
    _follow_detours(tree, shuffle, forest.width, rows[start:], n_detours, by_levels)
    return n_detours


@inlined
def _find_forks(
    tree: PackedTree, shuffle: Shuffle, width: int, rows: Span, start: int, by_levels: bool
) -> int:
    """Walk a block of rows, and start a detour at each column's first fork. Returns how many."""
    nodes, cells, forked, shifts = tree.nodes, shuffle.cells, shuffle.forked, shuffle.shifts
    walkers, detours, unfinished = shuffle.walkers, shuffle.detours, shuffle.unfinished
    count, n_detours = minimum(BLOCK, len(rows) - start), 0
    for turn in range(count):
        walkers[turn].node, unfinished[turn] = 0, turn
    while count:
        n_walking = 0
        for i in range(count):
            turn = unfinished[i]
            at = walkers[turn].node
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
            walkers[turn].node, unfinished[n_walking] = own, turn
            n_walking += own != at
        count = n_walking
    return n_detours


@inlined
def _follow_detours(
    tree: PackedTree, shuffle: Shuffle, width: int, rows: Span, count: int, by_levels: bool
) -> None:
    nodes, cells, detours, unfinished = tree.nodes, shuffle.cells, shuffle.detours, shuffle.unfinished
    for i in range(count):
        unfinished[i] = i
    while count:
        n_walking = 0
        for i in range(count):
            number = unfinished[i]
            detour = detours[number]
            at = detour.node
            column = nodes[at].column
            asked = where(column == detour.column, detour.donor, rows[detour.turn])
            following = next_node(tree, nodes, at, cells[asked * width + column], by_levels)
            prefetch(nodes, following)
            detour.node, unfinished[n_walking] = following, number
            n_walking += following != at
        count = n_walking


@inlined
def _loss(forest: PackedForest, tree: PackedTree, shuffle: Shuffle, leaf: Element, row: int) -> float:
    """Summed over the outputs: the squared error, or half the Brier score."""
    if forest.gathers == VALUES:
        loss, n_outputs = 0.0, forest.n_sums
        for output in range(n_outputs):
            answer = tree.leaf_values[leaf_number(leaf) * n_outputs + output]
            error = (answer - shuffle.truth[row * n_outputs + output]) / shuffle.unit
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
        squares -= 2 * leaf_answer(forest, tree, leaf, right, shuffle.votes)
    if forest.gathers != SHARES:
        return (squares + n_outputs) / 2
    for entry in range(tree.leaf_starts[number], tree.leaf_starts[number + 1]):
        squares += tree.leaf_values[entry] * tree.leaf_values[entry]
    return squares / 2
