"""Growing one tree: take a task, summarise its node, search it, and split it or make it a leaf.

Tasks wait on a stack, so the tree grows depth first. Under a limit on leaves, a searched task
moves to a heap instead, and the one with the highest gain comes back when the stack is empty.
"""

from typing import Any

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.growing.partition import other_half, split, write_thresholds
from bosco.engine.jit.bits import random_bits
from bosco.engine.jit.compiling import inlined, kernel, optional, step
from bosco.engine.jit.memory import Element, Span
from bosco.engine.jit.vectors import maximum, minimum
from bosco.engine.nodes import CONTINUES, MIXED, leaf_class, leaf_mark
from bosco.engine.splitting.column_search import next_branch
from bosco.engine.splitting.columns import enter_node
from bosco.engine.splitting.medians import find_medians
from bosco.engine.splitting.search import begin_search, search_node, search_one_column, swap_places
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
    Work,
)


@kernel
def grow(work: Work, weights: Span, labels: Span | None, targets: Span | None, seed: int) -> None:
    """Grow a tree on the rows whose weight is above 0, into `work.output`."""
    _start_tree(work, weights, labels, targets, seed)
    n_leaves = 1
    while (work.n_tasks or work.n_waiting) and not work.stop[0]:
        if work.n_tasks == 0:
            _take_best(work)
            task = work.tasks[0]
            fits = n_leaves + task.branches - 1 <= work.settings.max_leaves
            # Where a multiway split has too many branches, the node's next best may still fit.
            task.status = CHOSEN if fits else UNSEARCHED if n_leaves < work.settings.max_leaves else LEAF
            n_leaves += (task.branches - 1) * fits
        _do_task(work)
    if not work.stop[0]:
        write_thresholds(work)


@inlined
def _do_task(work: Work) -> None:
    work.n_tasks -= 1
    task = work.tasks[work.n_tasks]
    _enter(work, task)
    if not _has_split(work, task):
        _make_leaf(work, task)
    elif task.status == UNSEARCHED and work.settings.max_leaves != NONE:
        _wait(work, task)
    else:
        _make_children(work, task, split(work, task.node))


@step
def _start_tree(work: Work, weights: Span, labels: Span | None, targets: Span | None, seed: int) -> None:
    sample, draw, output, size, weight = work.sample, work.draw, work.output, 0, 0.0
    rows, kept = sample.rows, sample.weights
    for row in range(len(weights)):
        rows[size], kept[size] = row, weights[row]
        size += weights[row] > 0
        weight += weights[row]
    sample.weight = weight
    _copy_outputs(labels, sample.labels, work, size)
    _copy_outputs(targets, sample.targets, work, size)
    for index in range(len(draw.columns)):
        draw.columns[index] = draw.places[index] = index
    for place in range(len(work.settings.ignored)):
        swap_places(draw, place, draw.places[work.settings.ignored[place]])
    root = work.tasks[0]
    root.start, root.size, root.node, root.depth, root.seed = 0, size, 0, 0, seed
    root.n_constant, root.status, root.floor, root.ceiling = (
        len(work.settings.ignored),
        UNSEARCHED,
        -np.inf,
        np.inf,
    )
    output.counts[N_NODES], output.counts[N_LEAVES], output.counts[N_SUBSETS] = 1, 0, 0
    output.flags[0] = output.leaf_starts[0] = output.subset_starts[0] = 0
    work.n_tasks, work.n_waiting = 1, 0


@optional
def _copy_outputs(by_row: Span, by_output: Any, work: Work, size: int) -> None:
    n_outputs, rows = work.settings.n_outputs, work.sample.rows
    for output in range(n_outputs):
        copy = by_output[2 * output * work.sample.half :]
        for i in range(size):
            copy[i] = by_row[rows[i] * n_outputs + output]


@inlined
def _enter(work: Work, task: Element) -> None:
    node, settings, output = work.node, work.settings, work.output
    node.start, node.size, node.seed = task.start, task.size, task.seed
    node.floor, node.ceiling = task.floor, task.ceiling
    limits_leaves = settings.min_leaf_rows > 1 or settings.min_leaf_share > 0
    node.constrained = limits_leaves or len(settings.monotonic_cst) > 0 or settings.models_counts
    summarise(work)
    find_medians(work.medians, work)
    if len(output.node_impurity):
        node.values[0] = minimum(maximum(node.values[0], node.floor), node.ceiling)
        output.node_impurity[task.node] = _mean_impurity(work)
        for column in range(settings.n_outputs):
            output.node_values[task.node * settings.n_outputs + column] = node.values[column]


@inlined
def _mean_impurity(work: Work) -> float:
    node = work.node
    return 0.0 if node.pure else node.impurity / node.totals[WEIGHT] * node.gain_unit


@inlined
def _has_split(work: Work, task: Element) -> bool:
    """Whether the node is to be split, in which case `work.best` says how."""
    node, settings, best = work.node, work.settings, work.best
    may_split = not node.pure and task.depth < settings.max_depth and node.size >= settings.min_split_rows
    if task.status == LEAF or (task.status == UNSEARCHED and not may_split):
        return False
    enter_node(work.membership, work)
    begin_search(work)
    if task.status == BRANCH:
        next_branch(work.levels, work, task.column)
    elif task.status == CHOSEN:
        search_one_column(work, task.column)
    else:
        n_constant = search_node(work, task.n_constant)
        if settings.max_leaves == NONE:  # only a stack keeps the list of constant columns true
            task.n_constant = n_constant
        task.gain = (best.gain + node.slack) * node.gain_unit / work.sample.weight
        return best.column != NONE and (settings.min_decrease == 0 or task.gain >= settings.min_decrease)
    return best.column != NONE


@inlined
def _make_children(work: Work, task: Element, n_left: int) -> None:
    """The right child takes over the task's place on the stack, and the left goes on top of it."""
    output, best, monotonic_cst = work.output, work.best, work.settings.monotonic_cst
    first = output.counts[N_NODES]
    output.nodes[task.node].left, output.counts[N_NODES] = first, first + 2
    continues = best.branches > 2
    output.flags[first], output.flags[first + 1] = 0, CONTINUES * continues
    work.tasks[work.n_tasks + 1] = task
    left, right, seed = work.tasks[work.n_tasks + 1], task, task.seed
    left.start, left.size, left.node, left.seed = other_half(work), n_left, first, random_bits(seed, 0)
    right.start, right.size, right.node = left.start + n_left, right.size - n_left, first + 1
    left.depth, right.depth, right.seed = left.depth + 1, right.depth + 1 - continues, random_bits(seed, 1)
    left.status, right.status, right.column = UNSEARCHED, BRANCH if continues else UNSEARCHED, best.column
    if len(monotonic_cst) and monotonic_cst[best.column] != 0 and best.orders_values:
        middle = work.node.centres[0] + best.middle * work.node.unit
        middle = minimum(maximum(middle, task.floor), task.ceiling)
        if monotonic_cst[best.column] > 0:
            left.ceiling = right.floor = middle
        else:
            left.floor = right.ceiling = middle
    work.n_tasks += 2


@inlined
def _make_leaf(work: Work, task: Element) -> None:
    node, output, n_outputs = work.node, work.output, work.settings.n_outputs
    number, leaf, classifies = output.counts[N_LEAVES], output.nodes[task.node], work.sample.targets is None
    only_class = node.classes[0] if classifies and node.n_targets == 1 else MIXED
    leaf.threshold, leaf.column, leaf.left = leaf_mark(number, only_class), 0, task.node
    output.counts[N_LEAVES] = number + 1
    output.leaf_rows[number], output.leaf_weights[number] = node.size, node.totals[WEIGHT]
    if work.sample.targets is None:
        start, n_listed = output.leaf_starts[number], node.n_targets if leaf_class(leaf) == MIXED else 0
        for target in range(n_listed):
            output.leaf_classes[start + target] = node.classes[target]
            output.leaf_values[start + target] = node.totals[FIRST_TARGET + target] / node.totals[WEIGHT]
        output.leaf_starts[number + 1] = start + n_listed
    else:
        output.leaf_impurity[number] = _mean_impurity(work)
        for column in range(n_outputs):
            output.leaf_values[number * n_outputs + column] = node.values[column]


@inlined
def _comes_first(a: Element, b: Element) -> bool:
    """Higher gain first; among gains that differ only by rounding, the older node."""
    if abs(a.gain - b.gain) <= 1e-9 * abs(a.gain):
        return a.node < b.node
    return a.gain > b.gain


@step
def _wait(work: Work, task: Element) -> None:
    task.column, task.branches = work.best.column, work.best.branches
    heap, at = work.waiting, work.n_waiting
    while at > 0 and _comes_first(task, heap[(at - 1) >> 1]):
        heap[at], at = heap[(at - 1) >> 1], (at - 1) >> 1
    heap[at] = task
    work.n_waiting += 1


@step
def _take_best(work: Work) -> None:
    """Move the top of the heap to the empty stack."""
    heap, size, at = work.waiting, work.n_waiting - 1, 0
    work.tasks[0], work.n_tasks, work.n_waiting = heap[0], 1, size
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and _comes_first(heap[child + 1], heap[child])
        if not _comes_first(heap[child], heap[size]):
            break
        heap[at], at = heap[child], child
    heap[at] = heap[size]
