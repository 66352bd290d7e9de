"""Rows walking down trees, and the sums of what they find there.

A block of rows walks one tree together, so that their loads overlap. Trees are always added in
order, so a row's sum has the same bits however the rows are shared out.
"""

from dataclasses import dataclass

import numpy as np

from bosco.engine.compiling import inlined, kernel, step
from bosco.engine.memory import Span, Struct, struct_at
from bosco.engine.nodes import MISSING_LEFT, MIXED, SUBSET, leaf_class, leaf_number
from bosco.engine.sorting import count_below
from bosco.engine.vectors import WIDE, load, mask_bits, minimum, where

BLOCK = 256  # rows
STEPS_PER_SWEEP = 4  # between two removals of the rows that have arrived

# What is gathered from the leaves.
VALUES, SHARES, VOTES = range(3)
# How much a step must allow for.
NUMBERS, MISSING, SUBSETS = range(3)


@dataclass
class Paths(Struct):
    """The arrays of one tree that prediction reads."""

    nodes: Span
    flags: Span
    leaf_values: Span
    leaf_starts: Span
    leaf_classes: Span
    subset_starts: Span
    subset_levels: Span
    order_starts: Span
    order_positions: Span


@dataclass
class Grove(Struct):
    """Trees by address. Whoever makes a grove keeps their `Paths` alive."""

    first: Paths
    addresses: Span
    width: int  # columns in a row
    ordered: Span  # the columns whose levels each tree orders in its own way
    gathers: int
    n_sums: int  # for each row
    class_outputs: Span  # the output that each class belongs to


def new_scratch() -> Span:
    return np.empty(4 * BLOCK, np.int32)


@inlined
def next_node(tree: Paths, nodes: Span, at: int, row: Span, care: int) -> int:
    """One step down. A leaf leads to itself."""
    node = nodes[at]
    value = row[node.column]
    if care == NUMBERS:
        return node.left + (value > node.threshold)
    missing_right = (tree.flags[at] & MISSING_LEFT == 0) & (node.left != at)
    if care == SUBSETS and tree.flags[at] & SUBSET:
        return node.left + (missing_right != _is_listed(tree, int(node.threshold), value))
    return node.left + ((value > node.threshold) | ((value != value) & missing_right))


@step
def _is_listed(tree: Paths, subset: int, code: float) -> bool:
    levels = tree.subset_levels[tree.subset_starts[subset] :]
    count = tree.subset_starts[subset + 1] - tree.subset_starts[subset]
    return count > 0 and levels[count_below(levels, count - 1, code)] == code


@inlined
def _walk_with(tree: Paths, cells: Span, width: int, count: int, scratch: Span, care: int) -> None:
    nodes, rows, places, leaves = tree.nodes, scratch[BLOCK:], scratch[2 * BLOCK :], scratch[3 * BLOCK :]
    for i in range(count):
        rows[i], places[i] = scratch[i], 0
    while count:
        for _ in range(STEPS_PER_SWEEP - 1):
            for i in range(count):
                places[i] = next_node(tree, nodes, places[i], cells[rows[i] * width :], care)
        walking = 0
        for i in range(count):
            row = rows[i]
            at = next_node(tree, nodes, places[i], cells[row * width :], care)
            rows[walking], places[walking], leaves[row] = row, at, at
            walking += nodes[at].left != at
        count = walking


@step
def walk(tree: Paths, cells: Span, width: int, count: int, scratch: Span, has_missing: bool) -> Span:
    """Walk the rows of a block that the first `count` places of `scratch` list. Returns each row's leaf."""
    if len(tree.subset_starts) > 1:
        _walk_with(tree, cells, width, count, scratch, SUBSETS)
    elif has_missing:
        _walk_with(tree, cells, width, count, scratch, MISSING)
    else:
        _walk_with(tree, cells, width, count, scratch, NUMBERS)
    return scratch[3 * BLOCK :]


@step
def any_missing(cells: Span) -> bool:
    whole, numbers = len(cells) // WIDE * WIDE, (1 << WIDE) - 1
    for at in range(0, whole, WIDE):
        numbers &= mask_bits(load(cells, at) >= -np.inf)
    for at in range(whole, len(cells)):
        numbers *= cells[at] == cells[at]
    return numbers != (1 << WIDE) - 1


@inlined
def place_levels(grove: Grove, tree: Paths, codes: Span, cells: Span, rows: Span, count: int) -> None:
    """Write into `cells` the positions that this tree gives to the rows' levels. Missing is code -1."""
    n_ordered, width = len(grove.ordered), grove.width
    for k in range(n_ordered):
        column = grove.ordered[k]
        positions = tree.order_positions[tree.order_starts[column] :]
        for i in range(count):
            code = codes[rows[i] * n_ordered + k]
            cells[rows[i] * width + column] = where(code < 0, np.nan, float(positions[code * (code > 0)]))


@inlined
def _add_leaf(grove: Grove, tree: Paths, at: int, sums: Span) -> None:
    leaf = tree.nodes[at]
    if grove.gathers == VALUES:
        for output in range(grove.n_sums):
            sums[output] += tree.leaf_values[leaf_number(leaf) * grove.n_sums + output]
    elif leaf_class(leaf) != MIXED:
        sums[leaf_class(leaf)] += 1.0
    elif grove.gathers == SHARES:
        for entry in range(tree.leaf_starts[leaf_number(leaf)], tree.leaf_starts[leaf_number(leaf) + 1]):
            sums[tree.leaf_classes[entry]] += tree.leaf_values[entry]
    else:
        _add_votes(grove, tree, leaf_number(leaf), sums)


@step
def _add_votes(grove: Grove, tree: Paths, number: int, sums: Span) -> None:
    """One vote for the first of the commonest classes of each output."""
    classes, winner = tree.leaf_classes, tree.leaf_starts[number]
    for entry in range(winner + 1, tree.leaf_starts[number + 1]):
        if grove.class_outputs[classes[entry]] != grove.class_outputs[classes[winner]]:
            sums[classes[winner]] += 1.0
            winner = entry
        elif tree.leaf_values[entry] > tree.leaf_values[winner]:
            winner = entry
    sums[classes[winner]] += 1.0


@kernel
def visit_leaves(
    grove: Grove, cells: Span, codes: Span, skipped: Span, scratch: Span, sums: Span, found: Span
) -> None:
    """Add to each row's `sums`; or, if `found` is not empty, put there the row's leaf in each tree.

    `skipped` is empty, or says by tree and row which rows a tree is not to see.
    """
    width, n_trees, n_rows = grove.width, len(grove.addresses), len(cells) // grove.width
    has_missing = any_missing(cells)
    for index in range(n_trees):
        tree = struct_at(grove.addresses[index], grove.first)
        for start in range(0, n_rows, BLOCK):
            block, count = cells[start * width :], 0
            for row in range(minimum(BLOCK, n_rows - start)):
                scratch[count] = row
                count += len(skipped) == 0 or skipped[index * n_rows + start + row] == 0
            place_levels(grove, tree, codes[start * len(grove.ordered) :], block, scratch, count)
            leaves = walk(tree, block, width, count, scratch, has_missing)
            for i in range(count):
                row = scratch[i]
                if len(found):
                    found[(start + row) * n_trees + index] = leaves[row]
                else:
                    _add_leaf(grove, tree, leaves[row], sums[(start + row) * grove.n_sums :])
