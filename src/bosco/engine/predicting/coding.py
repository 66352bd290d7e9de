"""Rows and nodes as single words, so that a step down a tree is two loads, an addition and a shift.

A value's *key* is the top bits of a whole number that sorts as the value does. From the top, the words are:

    a node:   left child | 2**key_bits - the threshold's key | where its column starts
    a cell:            0 |                 the value's key   |                       0

Adding a row's cell to a node carries into the child just when the value's key is the larger. A leaf has a
key of 0, which never carries. Keys are rounded, so equal ones decide nothing: the row then stays where it is,
and `traversal` takes it on by its float64 values. So every step is exact.

Rows are coded once for all the trees. Each tree is coded when its turn comes, which brings it into the cache
and costs a model no memory.
"""

import numpy as np

from bosco.engine.jit.bits import bit_length, low_bits, rarely, top_bits
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.gathers import gather_rows
from bosco.engine.jit.memory import Span, Struct, aligned_empty, prefetch
from bosco.engine.jit.packing import append
from bosco.engine.jit.vectors import (
    NARROW,
    WIDE,
    Vector,
    as_bits,
    load,
    load_records,
    mask_bits,
    minimum,
    store,
    where,
    wide_from,
)
from bosco.engine.nodes import MISSING_LEFT
from bosco.engine.predicting.routing import Chunk, PackedTree, splits_categories

START_BITS = 16
MOST_NODES = 1 << 24  # more would leave so few bits for keys that they were often equal
# Past these limits, coding takes longer than it saves. Trees of many nodes repay twice the columns.
MOST_COLUMNS, COLUMNS_PER_TREE, NODES_PER_ROW, MANY_NODES = 32, 1, 24, 4096
CACHED_CELLS = 1 << 16  # fewer need no prefetching
BLOCK_ROWS = 256  # their cells stay in the cache until the last has arrived
_SIGN = -(1 << 63)
_NODES_AHEAD = 128


class Coding(Struct):
    """One thread's coded rows, and the tree whose turn it is."""

    cells: Span  # by group of WIDE rows, column and row
    nodes: Span
    offsets: Span  # scratch
    unfinished: Span  # rows of one block
    width: int
    child_shift: int
    extra_steps: int = 5  # that most rows need, beyond the depth of a balanced tree
    has_rows: bool = False
    has_gaps: bool = False  # a gap is the highest value, and in a second copy of the columns the lowest


_NO_CODING = Coding(
    np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, np.int32), 0, 0
)


def new_coding(n_rows: int, width: int, n_trees: int, most_nodes: int) -> Coding:
    """It has no room for any tree if coding would not pay."""
    if width > min(MOST_COLUMNS << (most_nodes >= MANY_NODES), COLUMNS_PER_TREE * n_trees):
        return _NO_CODING
    nodes = np.empty(min(most_nodes, MOST_NODES, NODES_PER_ROW * n_rows), np.int64)
    cells = aligned_empty(2 * (n_rows + 2 * WIDE) * width).view(np.int64)
    offsets, unfinished = np.empty((2, BLOCK_ROWS + WIDE), np.int32)
    return Coding(cells, nodes, offsets, unfinished, width, 64 - len(nodes).bit_length())


@inlined
def _key_mask(coding: Coding) -> int:
    return (1 << coding.child_shift) - (1 << START_BITS)


@inlined
def _keys(values: Vector, child_shift: int) -> Vector:
    bits = as_bits(values + 0.0)  # -0 becomes 0
    return where(values < 0.0, bits ^ -1, bits ^ _SIGN) >> (64 - child_shift + START_BITS) << START_BITS


@inlined
def _cells_from(coding: Coding, row: int) -> Span:
    return coding.cells[((row & -WIDE) * coding.width << coding.has_gaps) + (row & WIDE - 1) :]


@step
def _code_rows(coding: Coding, chunk: Chunk) -> bool:
    """False if a gap turns up where none was expected. The last group is filled up with the last row."""
    width, shift, highest = coding.width, coding.child_shift, _key_mask(coding)
    for first in range(0, chunk.n_rows, WIDE):
        cells = _cells_from(coding, first)
        store(coding.offsets, 0, minimum(wide_from(first), chunk.n_rows - 1) * chunk.row_step)
        for column in range(width):
            values = gather_rows(chunk.cells[column * chunk.column_step :], coding.offsets, 0, 1)
            keys, is_known = _keys(values, shift), values == values
            store(cells, column * WIDE, where(is_known, keys, highest))
            if coding.has_gaps:
                store(cells, (width + column) * WIDE, where(is_known, keys, 1 << START_BITS))
            elif mask_bits(is_known) != (1 << WIDE) - 1:
                return False
    return True


@inlined
def can_code(coding: Coding, tree: PackedTree) -> bool:
    return NARROW <= len(tree.nodes) <= len(coding.nodes) and not splits_categories(tree)


@step
def _code_tree(coding: Coding, tree: PackedTree, chunk: Chunk) -> None:
    """And the rows, the first time."""
    while not coding.has_rows:
        coding.has_rows = _code_rows(coding, chunk)
        coding.has_gaps |= not coding.has_rows
    nodes, coded, shift, n_nodes = tree.nodes, coding.nodes, coding.child_shift, len(tree.nodes)
    for first in range(0, n_nodes, NARROW):
        at = minimum(first, n_nodes - NARROW)
        prefetch(nodes, minimum(at + _NODES_AHEAD, n_nodes - 1))
        prefetch(nodes, minimum(at + _NODES_AHEAD + NARROW // 2, n_nodes - 1))
        thresholds, links = load_records(nodes, at)  # a link has the column in its low half
        keys = where(thresholds == thresholds, (1 << shift) - _keys(thresholds, shift), 0)
        store(coded, at, links >> 32 << shift | keys | (links & 0xFFFF) * WIDE)
    flags, second_copy = tree.flags, coding.width * WIDE
    for at in range(n_nodes if coding.has_gaps else 0):
        coded[at] += (flags[at] & MISSING_LEFT) * second_copy


@inlined
def _next_node(nodes: Span, at: int, cells: Span, child_shift: int, keys: int) -> int:
    """One step down for the row whose cells start here, or none if its key equals the threshold's."""
    word = nodes[at] + cells[nodes[at] & ((1 << START_BITS) - 1)]
    return at if rarely(word & keys == 0) else top_bits(word, child_shift)


@inlined
def _marked(nodes: Span, at: int, keys: int) -> int:
    return where(nodes[at] & keys == 0, at, ~at)


@step
def _take_steps(coding: Coding, chunk: Chunk, first: int, end: int, n_steps: int, places: Span) -> None:
    """The steps that most rows need. `places` gets each row's leaf, or ~node if it has yet to arrive."""
    nodes, shift, keys = coding.nodes, coding.child_shift, _key_mask(coding)
    n_prefetched = coding.width << coding.has_gaps if chunk.n_rows * coding.width > CACHED_CELLS else 0
    for at in range(first, end, NARROW):  # as many rows as the registers hold
        cells, later = _cells_from(coding, at), _cells_from(coding, at + NARROW)
        for column in range(n_prefetched):
            prefetch(later, column * WIDE)
        a = b = c = d = e = f = g = h = 0
        for _ in range(n_steps):
            a = _next_node(nodes, a, cells, shift, keys)
            b = _next_node(nodes, b, cells[1:], shift, keys)
            c = _next_node(nodes, c, cells[2:], shift, keys)
            d = _next_node(nodes, d, cells[3:], shift, keys)
            e = _next_node(nodes, e, cells[4:], shift, keys)
            f = _next_node(nodes, f, cells[5:], shift, keys)
            g = _next_node(nodes, g, cells[6:], shift, keys)
            h = _next_node(nodes, h, cells[7:], shift, keys)
        places[at], places[at + 1] = _marked(nodes, a, keys), _marked(nodes, b, keys)
        places[at + 2], places[at + 3] = _marked(nodes, c, keys), _marked(nodes, d, keys)
        places[at + 4], places[at + 5] = _marked(nodes, e, keys), _marked(nodes, f, keys)
        places[at + 6], places[at + 7] = _marked(nodes, g, keys), _marked(nodes, h, keys)


@step
def _finish(coding: Coding, first: int, end: int, places: Span) -> int:
    """Take on the rows that have not arrived, in turns, until none moves. Returns how many there were."""
    nodes, shift, keys, rows = coding.nodes, coding.child_shift, _key_mask(coding), coding.unfinished
    n_unfinished = 0
    for at in range(first, end, WIDE):
        on_their_way = mask_bits(load(places, at) < 0) & low_bits(end - at)
        n_unfinished = append(rows, n_unfinished, wide_from(at), on_their_way)
    count = n_unfinished
    while count:
        n_moving = 0
        for i in range(count):
            row = rows[i]
            cells, at = _cells_from(coding, row), ~int(places[row])
            at = _next_node(nodes, _next_node(nodes, at, cells, shift, keys), cells, shift, keys)
            following = _next_node(nodes, at, cells, shift, keys)
            places[row], rows[n_moving] = _marked(nodes, following, keys), row
            n_moving += (following != at) & (nodes[following] & keys != 0)
        count = n_moving
    return n_unfinished


@step
def traverse_coded(coding: Coding, tree: PackedTree, chunk: Chunk, places: Span) -> None:
    """`places` gets each row's leaf, or ~node if it is stuck there on an equal key."""
    _code_tree(coding, tree, chunk)
    n_steps, n_unfinished = bit_length(len(tree.nodes)) - 1 + coding.extra_steps, 0
    for first in range(0, chunk.n_rows, BLOCK_ROWS):
        end = minimum(first + BLOCK_ROWS, chunk.n_rows)
        _take_steps(coding, chunk, first, end, n_steps, places)
        n_unfinished += _finish(coding, first, end, places)
    # A forest's trees are about equally deep, so aim for the next to leave about one row in five.
    is_too_few, is_too_many = 4 * n_unfinished > chunk.n_rows, 7 * n_unfinished < chunk.n_rows
    coding.extra_steps += is_too_few - (is_too_many and coding.extra_steps > 0)
