"""The values in a forest's leaves, and their sums for each row.

Trees are always added in order, so a row's sum has the same bits however the rows are shared out.
"""

from bosco.engine.jit.compiling import inlined, kernel, step
from bosco.engine.jit.memory import Element, Span, prefetch
from bosco.engine.jit.vectors import minimum
from bosco.engine.nodes import MIXED, leaf_class, leaf_number
from bosco.engine.predicting.routing import Chunk, PackedForest, PackedTree
from bosco.engine.predicting.traversal import Traversal, advance, traverse

# What a leaf adds to a row's sums: its numbers, its class shares, or one vote for its commonest class.
VALUES, SHARES, VOTES = range(3)
LOOK_AHEAD = 64  # rows: a large tree's values are not in the cache


@inlined
def leaf_value(forest: PackedForest, tree: PackedTree, leaf: Element, index: int, votes: Span) -> float:
    """One of the leaf's values, before the tree's weight. `votes` is scratch, as long as a row's sums."""
    number = leaf_number(leaf)
    if forest.leaf_kind == VALUES:
        return tree.leaf_values[number * forest.n_sums + index]
    if leaf_class(leaf) != MIXED:
        return 1.0 * (leaf_class(leaf) == index)
    if forest.leaf_kind == VOTES:
        votes[index] = 0.0
        _add_votes(forest, tree, number, 1.0, votes)
        return votes[index]
    for entry in range(tree.leaf_starts[number], tree.leaf_starts[number + 1]):
        if tree.leaf_classes[entry] == index:
            return tree.leaf_values[entry]
    return 0.0


@inlined
def _add_leaves(
    forest: PackedForest, tree: PackedTree, rows: Span, leaves: Span, count: int, sums: Span
) -> None:
    nodes, values, weight, n_sums = tree.nodes, tree.leaf_values, tree.weight, forest.n_sums
    if forest.leaf_kind == VALUES:
        for output in range(n_sums):
            for i in range(count):
                prefetch(values, leaf_number(nodes[leaves[minimum(i + LOOK_AHEAD, count - 1)]]) * n_sums)
                value = values[leaf_number(nodes[leaves[i]]) * n_sums + output]
                sums[rows[i] * n_sums + output] += weight * value
        return
    for i in range(count):
        leaf, first = nodes[leaves[i]], rows[i] * n_sums
        if leaf_class(leaf) != MIXED:
            sums[first + leaf_class(leaf)] += weight
        elif forest.leaf_kind == SHARES:
            for entry in range(tree.leaf_starts[leaf_number(leaf)], tree.leaf_starts[leaf_number(leaf) + 1]):
                sums[first + tree.leaf_classes[entry]] += weight * values[entry]
        else:
            _add_votes(forest, tree, leaf_number(leaf), weight, sums[first:])


@step
def _add_votes(forest: PackedForest, tree: PackedTree, number: int, weight: float, sums: Span) -> None:
    """One vote for the first of the commonest classes of each output."""
    classes, winner = tree.leaf_classes, tree.leaf_starts[number]
    for entry in range(winner + 1, tree.leaf_starts[number + 1]):
        if forest.class_outputs[classes[entry]] != forest.class_outputs[classes[winner]]:
            sums[classes[winner]] += weight
            winner = entry
        elif tree.leaf_values[entry] > tree.leaf_values[winner]:
            winner = entry
    sums[classes[winner]] += weight


@kernel
def visit_leaves(
    forest: PackedForest, chunk: Chunk, skipped: Span, traversal: Traversal, sums: Span, found: Span
) -> None:
    """Add to each row's `sums`; or, if `found` is not empty, put there the row's leaf in each tree."""
    n_trees, rows, leaves = len(forest.trees), traversal.arrived_rows, traversal.leaves
    for index in range(n_trees):
        tree = forest.trees[index]
        count = traverse(tree, chunk, skipped, index, traversal)
        if len(found):
            for i in range(count):
                found[rows[i] * n_trees + index] = leaves[i]
        else:
            _add_leaves(forest, tree, rows, leaves, count, sums)


@kernel
def visit_one_row(forest: PackedForest, row: Span, places: Span, sums: Span) -> None:
    """A lone row has no others to overlap its loads with, so it goes down all the trees at once.

    `places` holds a zero for each tree, and one more.
    """
    n_trees, moved = len(forest.trees), True
    while moved:
        moved = False
        for index in range(n_trees):
            tree, at = forest.trees[index], places[index]
            places[index] = advance(tree, tree.nodes, at, row, 1, True)
            moved |= places[index] != at
    for index in range(n_trees):
        _add_leaves(forest, forest.trees[index], places[n_trees:], places[index:], 1, sums)
