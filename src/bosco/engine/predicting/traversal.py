"""Sending a chunk of rows down one tree.

Near the root many rows meet at a node. Such a *batch* is parted by vector instructions, and the
node is read once. Lower down the rows are on their own, and take their steps in turns, so that
their waits for memory overlap.
"""

import numpy as np

from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.memory import Element, Span, Struct, prefetch, swap
from bosco.engine.jit.packing import append
from bosco.engine.jit.vectors import WIDE, lanes_of, load, minimum, store, wide, wide_from
from bosco.engine.predicting.routing import Chunk, PackedTree, find_sides, next_node, splits_categories

SMALLEST_BATCH = WIDE  # rows. It cannot be larger: `_meet_at` moves a smaller group as one vector.
SWEEP_ROWS = 256  # few enough that a row's prefetched node is still in the L1 cache at its next turn
_BATCH = np.dtype([("node", "i4"), ("start", "i4"), ("size", "i4")])


class Traversal(Struct):
    """One thread's rows: those in batches, those on their own, and those that have arrived.

    On its way a row is known by its offset in the chunk's cells.
    """

    batched: Span  # each level of batches is parted from one of these two into the other
    parted: Span
    rows: Span
    batches: Span
    next_batches: Span
    sides: Span
    places: Span
    earlier_places: Span
    arrived_rows: Span
    leaves: Span
    n_batches: int = 0  # on the next level
    n_alone: int = 0
    n_arrived: int = 0


def new_traversal(chunk: Chunk) -> Traversal:
    size = chunk.n_rows + 2 * WIDE
    # Vectors read past the last row, so what lies there must be the offsets of rows too.
    batched, parted, rows = np.zeros((3, size), np.int32)
    batches, next_batches = np.empty((2, size // SMALLEST_BATCH), _BATCH)
    return Traversal(batched, parted, rows, batches, next_batches, *np.empty((5, size), np.int32))


@step
def traverse(tree: PackedTree, chunk: Chunk, skipped: Span, number: int, traversal: Traversal) -> int:
    """Fill `arrived_rows` and their `leaves`, in any order, and return how many there are.

    `skipped` is empty, or says by tree and row which rows a tree is not to see. This tree has that `number`.
    """
    traversal.n_batches = traversal.n_alone = traversal.n_arrived = 0
    _meet_at(traversal, 0, 0, _list_rows(traversal.parted, chunk, skipped, number))
    while traversal.n_batches:
        swap(traversal, "batched", "parted")
        swap(traversal, "batches", "next_batches")
        n_batches, traversal.n_batches = traversal.n_batches, 0
        for turn in range(n_batches):
            _part(tree, chunk, traversal, traversal.batches[turn])
    _traverse_alone(tree, chunk, traversal)
    if chunk.row_step > 1:
        _number_rows(traversal.arrived_rows, traversal.n_arrived, chunk.row_step)
    return traversal.n_arrived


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
def _part(tree: PackedTree, chunk: Chunk, traversal: Traversal, batch: Element) -> None:
    at, start, size = int(batch.node), int(batch.start), int(batch.size)
    batched = traversal.batched[start:]
    parted = traversal.parted
    sides = traversal.sides
    child = int(tree.nodes[at].left)
    if child == at:
        for i in range(0, size, WIDE):
            store(traversal.arrived_rows, traversal.n_arrived + i, load(batched, i))
            store(traversal.leaves, traversal.n_arrived + i, wide(at))
        traversal.n_arrived += size
        return
    prefetch(tree.nodes, child)
    prefetch(tree.nodes, child + 1)
    n_left = size - find_sides(tree, at, chunk, batched, size, sides)
    left, right = start, start + n_left
    for first in range(0, size, WIDE):
        rows, bits = load(batched, first), sides[first // WIDE]
        left = append(parted, left, rows, lanes_of(~bits) & (wide_from(first) < size))
        right = append(parted, right, rows, lanes_of(bits))
    _meet_at(traversal, child, start, n_left)
    _meet_at(traversal, child + 1, start + n_left, size - n_left)


@inlined
def _meet_at(traversal: Traversal, at: int, start: int, size: int) -> None:
    """Write the rows down both as a batch and as lone rows, and count only one, so no `if` is needed."""
    batch = traversal.next_batches[traversal.n_batches]
    batch.node, batch.start, batch.size = at, start, size
    traversal.n_batches += size >= SMALLEST_BATCH
    store(traversal.rows, traversal.n_alone, load(traversal.parted, start))
    store(traversal.places, traversal.n_alone, wide(at))
    traversal.n_alone += size * (size < SMALLEST_BATCH)


@inlined
def _traverse_alone(tree: PackedTree, chunk: Chunk, traversal: Traversal) -> None:
    rows, places, count, n_arrived = traversal.rows, traversal.places, traversal.n_alone, traversal.n_arrived
    while count:
        store(places, count, wide(0))  # a sweep may run past the last row
        for start in range(0, count, SWEEP_ROWS):
            if splits_categories(tree):
                _sweep_twice(tree, chunk, traversal, start, minimum(start + SWEEP_ROWS, count), True)
            else:
                _sweep_twice(tree, chunk, traversal, start, minimum(start + SWEEP_ROWS, count), False)
        n_unfinished = 0
        for at in range(0, count, WIDE):
            row, place, earlier = load(rows, at), load(places, at), load(traversal.earlier_places, at)
            real = wide_from(at) < count
            arrived, unfinished = real & (place == earlier), real & (place != earlier)
            append(traversal.arrived_rows, n_arrived, row, arrived)
            n_arrived = append(traversal.leaves, n_arrived, place, arrived)
            append(rows, n_unfinished, row, unfinished)
            n_unfinished = append(places, n_unfinished, place, unfinished)
        count = n_unfinished
    traversal.n_arrived = n_arrived


@inlined
def _sweep_twice(
    tree: PackedTree, chunk: Chunk, traversal: Traversal, start: int, end: int, by_levels: bool
) -> None:
    """Every row takes a step, and then every row another. Four at a time, their loads go out together."""
    nodes, rows, old, new = tree.nodes, traversal.rows, traversal.places, traversal.earlier_places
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
    """Take one step down, and prefetch the node that the next step will read."""
    following = next_node(tree, nodes, at, row[nodes[at].column * column_step], by_levels)
    prefetch(nodes, following)
    return following
