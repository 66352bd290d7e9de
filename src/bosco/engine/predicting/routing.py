"""Which way a row goes at a node: for one row, and for a vector of rows at the same node."""

from bosco.engine.constants import NONE
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.gathers import gather_rows, look_up
from bosco.engine.jit.memory import Span, Struct
from bosco.engine.jit.vectors import WIDE, as_floats, mask_bits, where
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


class PackedForest(Struct):
    """A model's trees, as kernels read them."""

    trees: tuple[PackedTree, ...]
    width: int  # columns in a row
    most_nodes: int  # in a tree
    leaf_kind: int  # see `leaves`
    n_sums: int  # for each row
    class_outputs: Span  # the output that each class belongs to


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
def splits_number(tree: PackedTree, at: int) -> bool:
    if len(tree.subset_starts) > 1 and tree.flags[at] & SUBSET:
        return False
    return len(tree.order_positions) == 0 or tree.order_starts[tree.nodes[at].column] == NONE


@inlined
def going_right(
    tree: PackedTree, at: int, cells: Span, offsets: Span, threshold: float, is_number: bool
) -> int:
    """As bits, which of WIDE rows go right at an inner node. `cells` start at its column."""
    if not is_number and tree.flags[at] & SUBSET:
        return _going_right_by_subset(tree, at, cells, offsets)
    values = gather_rows(cells, offsets, 0, 1)
    compared = values
    if not is_number:
        positions = tree.order_positions[tree.order_starts[tree.nodes[at].column] :]
        compared = as_floats(look_up(positions, where(values == values, values, 0.0)))
        compared = where(values == values, compared, values)
    bits, gaps = mask_bits(compared > threshold), mask_bits(values == values) ^ ((1 << WIDE) - 1)
    return bits | gaps * _missing_goes_right(tree, at) if gaps else bits


@step
def _going_right_by_subset(tree: PackedTree, at: int, cells: Span, offsets: Span) -> int:
    bits = 0
    for lane in range(WIDE):
        bits |= (next_node(tree, tree.nodes, at, cells[offsets[lane]], True) - tree.nodes[at].left) << lane
    return bits
