"""Sending a chunk of rows down one tree.

Near the root many rows meet at a node. Such a *batch* is parted by vector instructions, and the node is read
once. The last steps are taken one row at a time, in turns, so that the rows' waits for memory overlap. In a
forest on a few columns of numbers, `coding` is quicker, and leaves only the rows that it cannot decide.
"""

import numpy as np

from bosco.engine.jit.bits import low_bits
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.memory import Element, Span, Struct, prefetch, swap
from bosco.engine.jit.packing import append
from bosco.engine.jit.vectors import WIDE, Vector, load, mask_bits, minimum, store, where, wide, wide_from
from bosco.engine.predicting.coding import Coding, can_code, new_coding, traverse_coded
from bosco.engine.predicting.routing import (
    Chunk,
    PackedForest,
    PackedTree,
    going_right,
    next_node,
    splits_categories,
    splits_number,
)

SMALLEST_BATCH = WIDE  # rows. It cannot be larger: `_meet_at` moves a smaller group as one vector.
SWEEP_ROWS = 256  # few enough that a row's prefetched node is still in the L1 cache at its next turn
_BATCH = np.dtype([("node", "i4"), ("start", "i4"), ("size", "i4")])


class Traversal(Struct):
    """One thread's rows: those in batches, those on their own, and those that have arrived.

    On its way a row is known by its offset in the chunk's cells.
    """

    batched: Span  # each level is parted from one of these into the other: left rows into the first half
    parted: Span
    rows: Span
    batches: Span
    next_batches: Span
    coding: Coding
    sides: Span  # for each WIDE rows of a batch, as bits: which go right
    places: Span
    earlier_places: Span
    arrived_rows: Span
    leaves: Span
    n_batches: int = 0  # on the next level
    left_end: int = 0  # in `parted`
    right_end: int = 0
    n_alone: int = 0
    n_arrived: int = 0


def new_traversal(forest: PackedForest, chunk: Chunk) -> Traversal:
    size = chunk.n_rows + 2 * WIDE
    # Vectors read past the last row, so what lies there must be the offsets of rows too.
    (batched, parted), rows = np.zeros((2, 2 * size), np.int32), np.zeros(size, np.int32)
    batches, next_batches = np.empty((2, size // SMALLEST_BATCH), _BATCH)
    coding = new_coding(chunk.n_rows, forest.width, len(forest.trees), forest.most_nodes)
    return Traversal(batched, parted, rows, batches, next_batches, coding, *np.empty((5, size), np.int32))


@step
def traverse(tree: PackedTree, chunk: Chunk, skipped: Span, number: int, traversal: Traversal) -> int:
    """Fill `arrived_rows` and their `leaves`, in any order, and return how many there are.

    `skipped` is empty, or says by tree and row which rows a tree is not to see. This tree has that `number`.
    """
    traversal.n_batches = traversal.n_alone = traversal.n_arrived = 0
    if len(skipped) == 0 and can_code(traversal.coding, tree):
        _traverse_coded(tree, chunk, traversal)
    else:
        _traverse_in_batches(tree, chunk, traversal, _list_rows(traversal.parted, chunk, skipped, number))
    _traverse_alone(tree, chunk, traversal)
    if chunk.row_step > 1:
        _number_rows(traversal.arrived_rows, traversal.n_arrived, chunk.row_step)
    return traversal.n_arrived


@inlined
def _traverse_coded(tree: PackedTree, chunk: Chunk, traversal: Traversal) -> None:
    traverse_coded(traversal.coding, tree, chunk, traversal.earlier_places)
    for at in range(0, chunk.n_rows, WIDE):
        marked, rows = load(traversal.earlier_places, at), wide_from(at) * chunk.row_step
        real, is_leaf = low_bits(chunk.n_rows - at), mask_bits(marked >= 0)
        _sort_out(traversal, rows, where(marked >= 0, marked, marked ^ -1), real & is_leaf, real & ~is_leaf)


@inlined
def _sort_out(traversal: Traversal, rows: Vector, places: Vector, arrived: int, unfinished: int) -> None:
    append(traversal.arrived_rows, traversal.n_arrived, rows, arrived)
    traversal.n_arrived = append(traversal.leaves, traversal.n_arrived, places, arrived)
    append(traversal.rows, traversal.n_alone, rows, unfinished)
    traversal.n_alone = append(traversal.places, traversal.n_alone, places, unfinished)


@inlined
def _traverse_in_batches(tree: PackedTree, chunk: Chunk, traversal: Traversal, n_rows: int) -> None:
    _meet_at(traversal, 0, 0, n_rows)
    while traversal.n_batches:
        swap(traversal, "batched", "parted")
        swap(traversal, "batches", "next_batches")
        n_batches, traversal.n_batches = traversal.n_batches, 0
        traversal.left_end, traversal.right_end = 0, len(traversal.parted) >> 1
        for turn in range(n_batches):
            _part(tree, chunk, traversal, traversal.batches[turn])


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
            store(offsets, at, minimum(wide_from(at), n_rows - 1) * row_step)
        count = n_rows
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
    child = int(tree.nodes[at].left)
    if child == at:
        for i in range(0, size, WIDE):
            store(traversal.arrived_rows, traversal.n_arrived + i, load(batched, i))
            store(traversal.leaves, traversal.n_arrived + i, wide(at))
        traversal.n_arrived += size
        return
    prefetch(tree.nodes, child)
    prefetch(tree.nodes, child + 1)
    cells, threshold = chunk.cells[tree.nodes[at].column * chunk.column_step :], tree.nodes[at].threshold
    left, right, is_number = traversal.left_end, traversal.right_end, splits_number(tree, at)
    sides = traversal.sides  # all are found first, or their loads would wait for the stores below
    for first in range(0, size, WIDE):
        sides[first // WIDE] = going_right(tree, at, cells, batched[first:], threshold, is_number)
    for first in range(0, size, WIDE):
        rows, real, bits = load(batched, first), low_bits(size - first), sides[first // WIDE]
        left, right = append(parted, left, rows, real & ~bits), append(parted, right, rows, real & bits)
    _meet_at(traversal, child, traversal.left_end, left - traversal.left_end)
    _meet_at(traversal, child + 1, traversal.right_end, right - traversal.right_end)
    traversal.left_end, traversal.right_end = left, right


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
    """Take two steps with each lone row, drop those that did not move at the second, and repeat."""
    rows, places = traversal.rows, traversal.places
    while traversal.n_alone:
        count, traversal.n_alone = traversal.n_alone, 0
        store(rows, count, wide(0))  # a sweep may run past the last row
        store(places, count, wide(0))
        for start in range(0, count, SWEEP_ROWS):
            if splits_categories(tree):
                _sweep_twice(tree, chunk, traversal, start, minimum(start + SWEEP_ROWS, count), True)
            else:
                _sweep_twice(tree, chunk, traversal, start, minimum(start + SWEEP_ROWS, count), False)
        for at in range(0, count, WIDE):
            real, stayed = (
                low_bits(count - at),
                mask_bits(load(places, at) == load(traversal.earlier_places, at)),
            )
            _sort_out(traversal, load(rows, at), load(places, at), real & stayed, real & ~stayed)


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
