"""Growing one tree: take a pending node, summarise it, search it, and split it or make it a leaf.

Pending nodes wait on a stack, so the tree grows depth first. Under a limit on leaves, a node that has been
searched moves to a heap instead, the frontier. Whenever the stack is empty, the node with the highest gain
comes back from there.
"""

from typing import Any

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.growing.partition import other_half, split, write_thresholds
from bosco.engine.jit.bits import random_bits
from bosco.engine.jit.compiling import inlined, kernel, optional, step
from bosco.engine.jit.memory import Element, Span
from bosco.engine.jit.vectors import maximum, minimum, zero_of
from bosco.engine.nodes import CONTINUES, MIXED, leaf_class, leaf_mark
from bosco.engine.splitting.column_search import next_branch
from bosco.engine.splitting.columns import enter_node
from bosco.engine.splitting.medians import find_medians
from bosco.engine.splitting.presorted import split_block
from bosco.engine.splitting.search import (
    begin_search,
    forget_draws,
    search_node,
    search_one_column,
    swap_places,
)
from bosco.engine.splitting.summary import summarise
from bosco.engine.state import (
    BRANCH,
    CHOSEN,
    FIRST_TARGET,
    LEAF,
    N_LEAVES,
    N_NODES,
    N_SUBSETS,
    UNSEARCHED,
    WEIGHT,
    Node,
    Sample,
    Settings,
    Work,
)

# Why `grow` returned.
FINISHED, CAN_SHARE, NEEDS_RANKS = range(3)
SHARED_CELLS = 10_000  # less work than this is finished sooner than another thread can take some


@kernel
def grow(work: Work) -> int:
    """Go on growing `work.tree`, until it is finished or Python has something to do."""
    while (work.stack_size > work.stack_bottom or work.frontier_size) and not work.stop[0]:
        if work.stack_size == 0:
            _take_best(work)
            pending = work.stack[0]
            if work.n_leaves + pending.branches - 1 <= work.settings.max_leaves:
                pending.status, work.n_leaves = CHOSEN, work.n_leaves + pending.branches - 1
            else:  # if a multiway split has too many branches, the node's next best may still fit
                pending.status = UNSEARCHED if work.n_leaves < work.settings.max_leaves else LEAF
        if work.has_idle_thread[0] and _can_share(work):
            return CAN_SHARE
        if not _process_node(work):
            return NEEDS_RANKS
    if not work.stop[0]:
        write_thresholds(work.settings, work.table, work.tree)
    return FINISHED


@step
def _can_share(work: Work) -> bool:
    if work.stack_size - work.stack_bottom < 2 or not work.stack[work.stack_bottom].can_be_given:
        return False
    n_rows = 0
    for at in range(work.stack_bottom, work.stack_size):
        n_rows += work.stack[at].size
    return n_rows * len(work.table.columns) >= SHARED_CELLS


@inlined
def _process_node(work: Work) -> bool:
    """False if it stays on the stack, because it drew columns that have no ranks yet."""
    work.stack_size -= 1
    pending = work.stack[work.stack_size]
    _enter(work, pending)
    has_split = _has_split(work, pending)
    if work.node.lacks_ranks:
        work.stack_size += 1
    elif not has_split:
        _make_leaf(work, pending)
    elif pending.status == UNSEARCHED and work.settings.max_leaves != NONE:
        _add_to_frontier(work, pending)
    else:
        _make_children(work, pending, split(work, pending.node))
    return not work.node.lacks_ranks


@kernel
def start_tree(work: Work, weights: Span, labels: Span | None, targets: Span | None, seed: int) -> None:
    """Put on the stack a root that has the rows whose weight is above 0."""
    sample, draw, size, weight = work.sample, work.draw, 0, zero_of(weights)
    rows, kept = sample.rows, sample.weights
    for row in range(len(weights)):
        rows[size], kept[size] = row, weights[row]
        size += weights[row] > 0
        weight += weights[row]
    sample.weight = weight
    _copy_outputs(labels, sample.labels, work.settings, sample, size)
    _copy_outputs(targets, sample.targets, work.settings, sample, size)
    for index in range(len(draw.columns)):
        draw.columns[index] = draw.places[index] = index
    for place in range(len(work.settings.ignored)):
        swap_places(draw, place, draw.places[work.settings.ignored[place]])
    root = work.stack[0]
    root.start, root.size, root.node, root.depth, root.seed = 0, size, 0, 0, seed
    root.n_constant, root.status, root.block_start = len(work.settings.ignored), UNSEARCHED, NONE
    root.floor, root.ceiling, root.can_be_given = -np.inf, np.inf, False
    clear_tree(work)


@inlined
def clear_tree(work: Work) -> None:
    """Leave only the root, which is pending."""
    tree = work.tree
    tree.counts[N_NODES], tree.counts[N_LEAVES], tree.counts[N_SUBSETS] = 1, 0, 0
    tree.flags[0] = tree.leaf_starts[0] = tree.subset_starts[0] = 0
    work.n_leaves, work.stack_bottom, work.stack_size, work.frontier_size = 1, 0, 1, 0


@optional
def _copy_outputs(by_row: Span, by_output: Any, settings: Settings, sample: Sample, size: int) -> None:
    n_outputs, rows = settings.n_outputs, sample.rows
    for output in range(n_outputs):
        copy = by_output[2 * output * sample.half :]
        for i in range(size):
            copy[i] = by_row[rows[i] * n_outputs + output]


@inlined
def _enter(work: Work, pending: Element) -> None:
    node, settings, tree = work.node, work.settings, work.tree
    node.start, node.size, node.seed = pending.start, pending.size, pending.seed
    node.floor, node.ceiling, node.block_start = pending.floor, pending.ceiling, pending.block_start
    limits_leaves = settings.min_leaf_rows > 1 or settings.min_leaf_share > 0
    node.constrained = limits_leaves or len(settings.monotonic_cst) > 0 or settings.positive_targets
    node.lacks_ranks = False
    if pending.can_be_given:
        forget_draws(work.draw, pending.n_constant)
    summarise(work)
    find_medians(work.medians, work.table, work.sample, node)
    if len(tree.node_impurity):
        node.values[0] = minimum(maximum(node.values[0], node.floor), node.ceiling)
        tree.node_impurity[pending.node] = _mean_impurity(node)
        for output in range(settings.n_outputs):
            tree.node_values[pending.node * settings.n_outputs + output] = node.values[output]


@inlined
def _mean_impurity(node: Node) -> float:
    return 0.0 if node.pure else node.impurity / node.totals[WEIGHT] * node.gain_unit


@inlined
def _has_split(work: Work, pending: Element) -> bool:
    """Whether the node is to be split, in which case `work.best` says how."""
    node, settings, best = work.node, work.settings, work.best
    may_split = not node.pure and pending.depth < settings.max_depth and node.size >= settings.min_split_rows
    if pending.status == LEAF or (pending.status == UNSEARCHED and not may_split):
        return False
    enter_node(work.sparse_node, work.table, work.sample, node)
    begin_search(work)
    if pending.status == BRANCH:
        next_branch(work.levels, work, pending.column)
    elif pending.status == CHOSEN:
        search_one_column(work, pending.column)
    else:
        n_constant = search_node(work, pending.n_constant)
        if settings.max_leaves == NONE:  # only a stack keeps the list of constant columns true
            pending.n_constant = n_constant
        pending.gain = (best.gain + node.slack) * node.gain_unit / work.sample.weight
        return best.column != NONE and (settings.min_decrease == 0 or pending.gain >= settings.min_decrease)
    return best.column != NONE


@inlined
def _make_children(work: Work, pending: Element, n_left: int) -> None:
    """The right child takes over its parent's place on the stack, and the left goes on top of it."""
    tree, best, monotonic_cst = work.tree, work.best, work.settings.monotonic_cst
    first = tree.counts[N_NODES]
    tree.nodes[pending.node].left, tree.counts[N_NODES] = first, first + 2
    continues = best.branches > 2
    tree.flags[first], tree.flags[first + 1] = 0, CONTINUES * continues
    work.stack[work.stack_size + 1] = pending
    left, right, seed = work.stack[work.stack_size + 1], pending, pending.seed
    left.start, left.size, left.node = other_half(work.sample, work.node), n_left, first
    right.start, right.size, right.node = left.start + n_left, right.size - n_left, first + 1
    left.depth, right.depth = left.depth + 1, right.depth + 1 - continues
    left.seed, right.seed = random_bits(seed, 0), random_bits(seed, 1)
    left.status, right.status, right.column = UNSEARCHED, BRANCH if continues else UNSEARCHED, best.column
    left.can_be_given = right.can_be_given = (
        work.node.totals[WEIGHT] > work.settings.fork_share * work.sample.weight
    )
    split_block(work.presorted, work, left, right)
    if len(monotonic_cst) and monotonic_cst[best.column] != 0 and best.orders_values:
        middle = work.node.centres[0] + best.middle * work.node.unit
        middle = minimum(maximum(middle, pending.floor), pending.ceiling)
        if monotonic_cst[best.column] > 0:
            left.ceiling = right.floor = middle
        else:
            left.floor = right.ceiling = middle
    work.stack_size += 2


@inlined
def _make_leaf(work: Work, pending: Element) -> None:
    node, tree, n_outputs = work.node, work.tree, work.settings.n_outputs
    number, leaf, classifies = tree.counts[N_LEAVES], tree.nodes[pending.node], work.sample.targets is None
    only_class = node.classes[0] if classifies and node.n_targets == 1 else MIXED
    leaf.threshold, leaf.column, leaf.left = leaf_mark(number, only_class), 0, pending.node
    tree.counts[N_LEAVES] = number + 1
    tree.leaf_rows[number], tree.leaf_weights[number] = node.size, node.totals[WEIGHT]
    if work.sample.targets is None:
        start, n_listed = tree.leaf_starts[number], node.n_targets if leaf_class(leaf) == MIXED else 0
        for target in range(n_listed):
            tree.leaf_classes[start + target] = node.classes[target]
            tree.leaf_values[start + target] = node.totals[FIRST_TARGET + target] / node.totals[WEIGHT]
        tree.leaf_starts[number + 1] = start + n_listed
    else:
        tree.leaf_impurity[number] = _mean_impurity(node)
        for output in range(n_outputs):
            tree.leaf_values[number * n_outputs + output] = node.values[output]


@inlined
def _comes_first(a: Element, b: Element) -> bool:
    """Higher gain first; among gains that differ only by rounding, the older node."""
    if abs(a.gain - b.gain) <= 1e-9 * abs(a.gain):
        return a.node < b.node
    return a.gain > b.gain


@step
def _add_to_frontier(work: Work, pending: Element) -> None:
    pending.column, pending.branches = work.best.column, work.best.branches
    heap, at = work.frontier, work.frontier_size
    while at > 0 and _comes_first(pending, heap[(at - 1) >> 1]):
        heap[at], at = heap[(at - 1) >> 1], (at - 1) >> 1
    heap[at] = pending
    work.frontier_size += 1


@step
def _take_best(work: Work) -> None:
    """Move the top of the heap to the empty stack."""
    heap, size, at = work.frontier, work.frontier_size - 1, 0
    work.stack[0], work.stack_size, work.frontier_size = heap[0], 1, size
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and _comes_first(heap[child + 1], heap[child])
        if not _comes_first(heap[child], heap[size]):
            break
        heap[at], at = heap[child], child
    heap[at] = heap[size]
