"""Which way a row goes at a node: for one row, and for a vector of rows at the same node."""

from bosco.engine.constants import NONE
from bosco.engine.jit.bits import bit_count
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.gathers import gather_rows, look_up
from bosco.engine.jit.memory import Span, Struct
from bosco.engine.jit.vectors import WIDE, as_floats, mask_bits, minimum, where
from bosco.engine.nodes import MISSING_LEFT, SUBSET
from bosco.engine.sorting import count_below


class PackedTree(Struct):
    """The arrays of one tree that prediction reads."""

    weight: float  # multiplies its leaves' values
    nodes: Span
    flags: Span
    leaf_values: Span
    leaf_starts: Span
    leaf_classes: Span
    subset_starts: Span
    subset_levels: Span
    order_starts: Span
    order_positions: Span


class Chunk(Struct):
    """Some rows of a float64 matrix, stored by row or by column. A category holds codes, or NaN."""

    cells: Span
    n_rows: int
    row_step: int
    column_step: int


@inlined
def splits_categories(tree: PackedTree) -> bool:
    """If not, its loops can use a shorter step, which is compiled separately."""
    return len(tree.subset_starts) > 1 or len(tree.order_positions) > 0


@inlined
def next_node(tree: PackedTree, nodes: Span, at: int, value: float, by_levels: bool) -> int:
    """One step down, for a row with this value in the node's column. A leaf leads to itself."""
    node = nodes[at]
    if value != value:
        return node.left + (_missing_goes_right(tree, at) & (node.left != at))
    if by_levels and len(tree.subset_starts) > 1 and tree.flags[at] & SUBSET:
        return node.left + (_missing_goes_right(tree, at) != _is_listed(tree, int(node.threshold), value))
    if by_levels and len(tree.order_positions):
        start = tree.order_starts[node.column]
        position = tree.order_positions[where(start == NONE, 0, start + int(value))]
        value = where(start == NONE, value, float(position))
    return node.left + (value > node.threshold)


@inlined
def _missing_goes_right(tree: PackedTree, at: int) -> bool:
    return tree.flags[at] & MISSING_LEFT == 0


@step
def _is_listed(tree: PackedTree, subset: int, code: float) -> bool:
    levels = tree.subset_levels[tree.subset_starts[subset] :]
    count = tree.subset_starts[subset + 1] - tree.subset_starts[subset]
    return count > 0 and levels[count_below(levels, count - 1, code)] == code


@inlined
def find_sides(tree: PackedTree, at: int, chunk: Chunk, offsets: Span, count: int, sides: Span) -> int:
    """For each WIDE rows at an inner node, write as bits which go right. Returns how many do.

    A row's *offset* is its number times the chunk's `row_step`.
    """
    node, n_right = tree.nodes[at], 0
    cells, threshold = chunk.cells[node.column * chunk.column_step :], node.threshold
    is_subset, order_start = len(tree.subset_starts) > 1 and tree.flags[at] & SUBSET != 0, NONE
    if len(tree.order_positions):
        order_start = tree.order_starts[node.column]
    for first in range(0, count, WIDE):
        size, bits = minimum(count - first, WIDE), 0
        if is_subset:
            for lane in range(size):
                child = next_node(tree, tree.nodes, at, cells[offsets[first + lane]], True)
                bits |= (child - node.left) << lane
        else:
            values = gather_rows(cells, offsets, first, 1)
            known = values == values
            if order_start != NONE:
                values = as_floats(look_up(tree.order_positions[order_start:], where(known, values, 0.0)))
            bits = mask_bits(known & (values > threshold))
            if mask_bits(known) != (1 << WIDE) - 1:
                bits |= ~mask_bits(known) * _missing_goes_right(tree, at)
        sides[first // WIDE] = bits = bits & ((1 << size) - 1)
        n_right += bit_count(bits)
    return n_right
