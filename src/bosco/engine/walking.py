"""Rows walking down trees, and the sums of what they find there.

A block of rows walks one tree together, so that their loads overlap. Trees are always added in
order, so a row's sum has the same bits however the rows are shared out.
"""

from dataclasses import dataclass

import numpy as np

from bosco.engine.compiling import inlined, kernel, step
from bosco.engine.memory import Span, Struct, prefetch, struct_at
from bosco.engine.nodes import MISSING_LEFT, MIXED, SUBSET, leaf_class, leaf_number
from bosco.engine.sorting import count_below
from bosco.engine.vectors import WIDE, append, load, mask_bits, minimum, store, where, wide, wide_from

BLOCK = 256  # rows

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


@dataclass
class Walkers(Struct):
    """One thread's block of rows: those on their way, and those that have arrived."""

    rows: Span
    places: Span
    earlier_places: Span
    arrived_rows: Span
    leaves: Span


def new_walkers() -> Walkers:
    return Walkers(*np.empty((5, BLOCK + 2 * WIDE), np.int32))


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
def _advance(tree: Paths, nodes: Span, at: int, row: Span, care: int) -> int:
    """Step, and ask for the next node a whole sweep before it is read."""
    following = next_node(tree, nodes, at, row, care)
    prefetch(nodes, following)
    return following


@inlined
def _sweep_twice(tree: Paths, cells: Span, width: int, count: int, walkers: Walkers, care: int) -> None:
    """Every row takes a step, and then every row another. Four at a time, their loads go out together."""
    nodes, rows, old, new = tree.nodes, walkers.rows, walkers.places, walkers.earlier_places
    for _ in range(2):
        for i in range(0, count, 4):
            new[i], new[i + 1], new[i + 2], new[i + 3] = (
                _advance(tree, nodes, old[i], cells[rows[i] * width :], care),
                _advance(tree, nodes, old[i + 1], cells[rows[i + 1] * width :], care),
                _advance(tree, nodes, old[i + 2], cells[rows[i + 2] * width :], care),
                _advance(tree, nodes, old[i + 3], cells[rows[i + 3] * width :], care),
            )
        old, new = new, old


@step
def walk(tree: Paths, cells: Span, width: int, count: int, walkers: Walkers, has_missing: bool) -> None:
    """Take the first `count` of the walkers' rows to their leaves. They arrive in any order."""
    rows, places, n_arrived = walkers.rows, walkers.places, 0
    for at in range(0, count, WIDE):
        store(places, at, wide(0))
    while count:
        store(rows, count, wide(0))  # a sweep may run past the last row
        store(places, count, wide(0))
        if len(tree.subset_starts) > 1:
            _sweep_twice(tree, cells, width, count, walkers, SUBSETS)
        elif has_missing:
            _sweep_twice(tree, cells, width, count, walkers, MISSING)
        else:
            _sweep_twice(tree, cells, width, count, walkers, NUMBERS)
        n_walking = 0
        for at in range(0, count, WIDE):
            row, place, earlier, real = (
                load(rows, at),
                load(places, at),
                load(walkers.earlier_places, at),
                wide_from(at) < count,
            )
            arrived, walking = real & (place == earlier), real & (place != earlier)
            append(walkers.arrived_rows, n_arrived, row, arrived)
            n_arrived = append(walkers.leaves, n_arrived, place, arrived)
            append(rows, n_walking, row, walking)
            n_walking = append(places, n_walking, place, walking)
        count = n_walking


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
def list_rows(rows: Span, n_rows: int, skipped: Span) -> int:
    count = 0
    for at in range(0, 0 if len(skipped) else n_rows, WIDE):
        count = append(rows, at, wide_from(at), wide_from(at) < n_rows)
    for row in range(n_rows if len(skipped) else 0):
        rows[count] = row
        count += skipped[row] == 0
    return count


@inlined
def _add_leaves(grove: Grove, tree: Paths, rows: Span, leaves: Span, count: int, sums: Span) -> None:
    nodes, values, n_sums = tree.nodes, tree.leaf_values, grove.n_sums
    if grove.gathers == VALUES:
        for output in range(n_sums):
            for i in range(count):
                sums[rows[i] * n_sums + output] += values[leaf_number(nodes[leaves[i]]) * n_sums + output]
        return
    for i in range(count):
        leaf, first = nodes[leaves[i]], rows[i] * n_sums
        if leaf_class(leaf) != MIXED:
            sums[first + leaf_class(leaf)] += 1.0
        elif grove.gathers == SHARES:
            for entry in range(tree.leaf_starts[leaf_number(leaf)], tree.leaf_starts[leaf_number(leaf) + 1]):
                sums[first + tree.leaf_classes[entry]] += values[entry]
        else:
            add_votes(grove, tree, leaf_number(leaf), sums[first:])


@step
def add_votes(grove: Grove, tree: Paths, number: int, sums: Span) -> None:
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
    grove: Grove, cells: Span, codes: Span, skipped: Span, walkers: Walkers, sums: Span, found: Span
) -> None:
    """Add to each row's `sums`; or, if `found` is not empty, put there the row's leaf in each tree.

    `skipped` is empty, or says by tree and row which rows a tree is not to see.
    """
    width, n_trees, n_rows = grove.width, len(grove.addresses), len(cells) // grove.width
    has_missing = any_missing(cells)
    for index in range(n_trees):
        tree = struct_at(grove.addresses[index], grove.first)
        for start in range(0, n_rows, BLOCK):
            block, count = cells[start * width :], minimum(BLOCK, n_rows - start)
            count = list_rows(walkers.rows, count, skipped[(index * n_rows + start) * (len(skipped) > 0) :])
            place_levels(grove, tree, codes[start * len(grove.ordered) :], block, walkers.rows, count)
            walk(tree, block, width, count, walkers, has_missing)
            rows, leaves = walkers.arrived_rows, walkers.leaves
            for i in range(count if len(found) else 0):
                found[(start + rows[i]) * n_trees + index] = leaves[i]
            if len(sums):
                _add_leaves(grove, tree, rows, leaves, count, sums[start * grove.n_sums :])


@kernel
def visit_one_row(grove: Grove, row: Span, places: Span, sums: Span) -> None:
    """A lone row has no others to overlap its loads with, so it walks all the trees at once.

    `places` holds a zero for each tree, and one more. No tree may order levels.
    """
    n_trees, moved = len(grove.addresses), True
    while moved:
        moved = False
        for index in range(n_trees):
            tree, at = struct_at(grove.addresses[index], grove.first), places[index]
            places[index] = _advance(tree, tree.nodes, at, row, SUBSETS)
            moved |= places[index] != at
    for index in range(n_trees):
        _add_leaves(
            grove, struct_at(grove.addresses[index], grove.first), places[n_trees:], places[index:], 1, sums
        )
