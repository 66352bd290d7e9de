"""A chunk of rows walking down one tree.

Near the root many rows meet at a node. Such a *crowd* is parted by vector instructions, and the
node is read once. Lower down the rows are on their own, and take their steps in turns, so that
their waits for memory overlap.
"""

import numpy as np

from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.memory import Record, Span, Struct, prefetch, swap
from bosco.engine.jit.packing import append
from bosco.engine.jit.vectors import WIDE, lanes_of, load, minimum, store, wide, wide_from
from bosco.engine.predicting.routing import Chunk, PackedTree, asks_levels, find_sides, next_node

SMALLEST_CROWD = WIDE  # rows; no more, since `_meet_at` moves the others as one vector
SWEEP_ROWS = 256  # the nodes that these have asked for are still in the nearest cache at their next turn
_CROWD = np.dtype([("node", "i4"), ("start", "i4"), ("size", "i4")])


class Traversal(Struct):
    """One thread's rows: those in crowds, those on their own, and those that have arrived.

    On its way a row is known by its offset in the chunk's cells.
    """

    crowded: Span  # each level of crowds is parted from one of these two into the other
    parted: Span
    rows: Span
    crowds: Span
    next_crowds: Span
    sides: Span
    places: Span
    earlier_places: Span
    arrived_rows: Span
    leaves: Span
    n_crowds: int = 0  # on the next level
    n_alone: int = 0
    n_arrived: int = 0


def new_traversal(chunk: Chunk) -> Traversal:
    size = chunk.n_rows + 2 * WIDE
    # Vectors read past the last row, so what lies there must be the offsets of rows too.
    crowded, parted, rows = np.zeros((3, size), np.int32)
    crowds, next_crowds = np.empty((2, size // SMALLEST_CROWD), _CROWD)
    return Traversal(crowded, parted, rows, crowds, next_crowds, *np.empty((5, size), np.int32))


@step
def walk(tree: PackedTree, chunk: Chunk, skipped: Span, number: int, walkers: Traversal) -> int:
    """Fill `arrived_rows` and their `leaves`, in any order, and return how many there are.

    `skipped` is empty, or says by tree and row which rows a tree is not to see. This tree has that `number`.
    """
    walkers.n_crowds = walkers.n_alone = walkers.n_arrived = 0
    _meet_at(walkers, 0, 0, _list_rows(walkers.parted, chunk, skipped, number))
    while walkers.n_crowds:
        swap(walkers, "crowded", "parted")
        swap(walkers, "crowds", "next_crowds")
        n_crowds, walkers.n_crowds = walkers.n_crowds, 0
        for turn in range(n_crowds):
            _part(tree, chunk, walkers, walkers.crowds[turn])
    _walk_alone(tree, chunk, walkers)
    if chunk.row_step > 1:
        _number_rows(walkers.arrived_rows, walkers.n_arrived, chunk.row_step)
    return walkers.n_arrived


@inlined
def _list_rows(offsets: Span, chunk: Chunk, skipped: Span, number: int) -> int:
    count, n_rows, row_step = 0, chunk.n_rows, chunk.row_step
    if len(skipped):
        own = skipped[number * n_rows :]
        for row in range(n_rows):
            offsets[count] = row * row_step
            count += own[row] == 0
    else:
        for at in range(0, n_rows, WIDE):
            count = append(offsets, at, wide_from(at) * row_step, wide_from(at) < n_rows)
    return count


@inlined
def _number_rows(offsets: Span, count: int, row_step: int) -> None:
    """Multiplying by the reciprocal is exact for multiples of the step, and far quicker than dividing."""
    reciprocal = (1 << 32) // row_step + 1
    for i in range(count):
        offsets[i] = offsets[i] * reciprocal >> 32


@inlined
def _part(tree: PackedTree, chunk: Chunk, walkers: Traversal, crowd: Record) -> None:
    at, start, size = int(crowd.node), int(crowd.start), int(crowd.size)
    crowded, parted, sides, child = (
        walkers.crowded[start:],
        walkers.parted,
        walkers.sides,
        int(tree.nodes[at].left),
    )
    if child == at:
        for i in range(0, size, WIDE):
            store(walkers.arrived_rows, walkers.n_arrived + i, load(crowded, i))
            store(walkers.leaves, walkers.n_arrived + i, wide(at))
        walkers.n_arrived += size
        return
    prefetch(tree.nodes, child)
    prefetch(tree.nodes, child + 1)
    n_left = size - find_sides(tree, at, chunk, crowded, size, sides)
    left, right = start, start + n_left
    for first in range(0, size, WIDE):
        rows, bits = load(crowded, first), sides[first // WIDE]
        left = append(parted, left, rows, lanes_of(~bits) & (wide_from(first) < size))
        right = append(parted, right, rows, lanes_of(bits))
    _meet_at(walkers, child, start, n_left)
    _meet_at(walkers, child + 1, start + n_left, size - n_left)


@inlined
def _meet_at(walkers: Traversal, at: int, start: int, size: int) -> None:
    """Note parted rows at a node both as a crowd and as lone rows, but count one: that spares a branch."""
    crowd = walkers.next_crowds[walkers.n_crowds]
    crowd.node, crowd.start, crowd.size = at, start, size
    walkers.n_crowds += size >= SMALLEST_CROWD
    store(walkers.rows, walkers.n_alone, load(walkers.parted, start))
    store(walkers.places, walkers.n_alone, wide(at))
    walkers.n_alone += size * (size < SMALLEST_CROWD)


@inlined
def _walk_alone(tree: PackedTree, chunk: Chunk, walkers: Traversal) -> None:
    rows, places, count, n_arrived = walkers.rows, walkers.places, walkers.n_alone, walkers.n_arrived
    while count:
        store(places, count, wide(0))  # a sweep may run past the last row
        for start in range(0, count, SWEEP_ROWS):
            if asks_levels(tree):
                _sweep_twice(tree, chunk, walkers, start, minimum(start + SWEEP_ROWS, count), True)
            else:
                _sweep_twice(tree, chunk, walkers, start, minimum(start + SWEEP_ROWS, count), False)
        n_walking = 0
        for at in range(0, count, WIDE):
            row, place, earlier = load(rows, at), load(places, at), load(walkers.earlier_places, at)
            real = wide_from(at) < count
            arrived, walking = real & (place == earlier), real & (place != earlier)
            append(walkers.arrived_rows, n_arrived, row, arrived)
            n_arrived = append(walkers.leaves, n_arrived, place, arrived)
            append(rows, n_walking, row, walking)
            n_walking = append(places, n_walking, place, walking)
        count = n_walking
    walkers.n_arrived = n_arrived


@inlined
def _sweep_twice(
    tree: PackedTree, chunk: Chunk, walkers: Traversal, start: int, end: int, by_levels: bool
) -> None:
    """Every row takes a step, and then every row another. Four at a time, their loads go out together."""
    nodes, rows, old, new = tree.nodes, walkers.rows, walkers.places, walkers.earlier_places
    cells, column_step = chunk.cells, chunk.column_step
    for _ in range(2):
        for i in range(start, end, 4):
            new[i], new[i + 1], new[i + 2], new[i + 3] = (
                advance(tree, nodes, old[i], cells[rows[i] :], column_step, by_levels),
                advance(tree, nodes, old[i + 1], cells[rows[i + 1] :], column_step, by_levels),
                advance(tree, nodes, old[i + 2], cells[rows[i + 2] :], column_step, by_levels),
                advance(tree, nodes, old[i + 3], cells[rows[i + 3] :], column_step, by_levels),
            )
        old, new = new, old


@inlined
def advance(tree: PackedTree, nodes: Span, at: int, row: Span, column_step: int, by_levels: bool) -> int:
    """Step, and ask for the next node a whole sweep before it is read."""
    following = next_node(tree, nodes, at, row[nodes[at].column * column_step], by_levels)
    prefetch(nodes, following)
    return following
