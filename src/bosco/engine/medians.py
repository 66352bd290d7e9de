"""Absolute error. It is no function of sums, so its cuts are scored by a sorted scan in n log n.

Rows join a side one at a time, in a Fenwick tree over their order by target. One descent of that
tree finds the side's median, with the weight and the sum below it, and those give the side's cost.
"""

import numpy as np

from bosco.engine.bits import bit_length
from bosco.engine.columns import fill_in
from bosco.engine.compiling import inlined, optional, step
from bosco.engine.memory import Span
from bosco.engine.scoring import first_tied, is_allowed, is_contender, offer
from bosco.engine.sorting import sort_entries
from bosco.engine.state import WEIGHT, Levels, Medians, Work
from bosco.engine.summary import TIE, in_node
from bosco.engine.vectors import mask_bits, maximum, minimum, narrow, store, where

PLACE_BITS = 31
PLACE = (1 << PLACE_BITS) - 1


@optional
def find_medians(medians: Medians, work: Work) -> None:
    """Order the node's rows by each output, and replace its means and impurity."""
    node, size, weights = work.node, work.node.size, in_node(work, work.sample.weights, 0)
    if node.pure:
        return
    node.impurity = 0.0
    for output in range(node.n_targets):
        ranks, targets = in_node(work, work.sample.labels, output), in_node(work, work.sample.targets, output)
        for i in range(size):
            medians.entries[i] = ranks[i] << PLACE_BITS | i
        sort_entries(medians.entries, size, PLACE_BITS, bit_length(work.table.n_rows), medians.spare)
        first, half, below = output * work.sample.half, node.totals[WEIGHT] / 2, 0.0
        lower = upper = targets[0]
        for place in range(size):
            i = medians.entries[place] & PLACE
            medians.by_target[first + place], medians.target_places[first + i] = i, place
            medians.centred[first + place] = (targets[i] - node.centres[output]) / node.unit
            lower = targets[i] if below < half * (1 - TIE) else lower
            upper = targets[i] if below <= half * (1 + TIE) else upper
            below += weights[i]
        node.values[output] = lower if lower == upper else lower / 2 + upper / 2
        for i in range(size):
            node.impurity += weights[i] * abs(targets[i] - lower) / node.unit
    node.slack = TIE * node.impurity


@inlined
def _descend(tree: Span, size: int, needed: float) -> tuple[int, float, float]:
    """The first place at which the weight reaches `needed`, with the weight and the amount below it."""
    at, weight, amount, stride = 0, 0.0, 0.0, 1 << (bit_length(size - 1) - 1)
    while stride:
        ahead = minimum(at + stride, size)
        passes = (ahead < size) & (weight + tree[2 * ahead] < needed)
        weight += where(passes, tree[2 * ahead], 0.0)
        amount += where(passes, tree[2 * ahead + 1], 0.0)
        at, stride = where(passes, ahead, at), stride >> 1
    return at, weight, amount


@step
def _add_costs(medians: Medians, work: Work, output: int, backward: bool) -> None:
    """Add one side's cost to each cut. The cut at k has the first k + 1 rows on its left."""
    size, tree, first = work.node.size, medians.tree, output * work.sample.half
    weights, centred, ranks = in_node(work, work.sample.weights, 0), medians.centred[first:], medians.entries
    for i in range(2 * size + 2):
        tree[i] = 0.0
    weight, amount = 0.0, 0.0
    for turn in range(size - 1):
        cut = size - 2 - turn if backward else turn
        i = ranks[cut + backward] & PLACE
        at = medians.target_places[first + i] + 1
        row_weight, row_amount = weights[i], weights[i] * centred[at - 1]
        weight, amount = weight + row_weight, amount + row_amount
        while at <= size:
            tree[2 * at] += row_weight
            tree[2 * at + 1] += row_amount
            at += at & -at
        if ranks[cut] >> PLACE_BITS == ranks[cut + 1] >> PLACE_BITS:
            continue
        at, weight_below, amount_below = _descend(tree, size, weight * (0.5 - TIE))
        medians.costs[cut] += amount - 2 * amount_below + centred[at] * (2 * weight_below - weight)
        if len(work.settings.directions):
            upper, _, _ = _descend(tree, size, weight * (0.5 + TIE))
            (medians.right_medians if backward else medians.left_medians)[cut] = (
                centred[at] + centred[upper]
            ) / 2


@optional
def scan_sorted(medians: Medians, work: Work) -> None:
    """Offer the loaded column's best cut."""
    node, column, size, entries = work.node, work.column, work.node.size, medians.entries
    fill_in(column, size)
    for i in range(size):
        entries[i], medians.costs[i] = (column.ranks[i] - column.low) << PLACE_BITS | i, 0.0
    sort_entries(entries, size, PLACE_BITS, bit_length(column.high - column.low), medians.spare)
    for output in range(node.n_targets):
        _add_costs(medians, work, output, False)
        _add_costs(medians, work, output, True)
    weights, gains, highest, left_weight = in_node(work, work.sample.weights, 0), medians.costs, -np.inf, 0.0
    for cut in range(size - 1):
        left_weight += weights[entries[cut] & PLACE]
        allowed = entries[cut] >> PLACE_BITS != entries[cut + 1] >> PLACE_BITS
        if allowed and node.constrained:
            left, right = narrow(medians.left_medians[cut]), narrow(medians.right_medians[cut])
            allowed = mask_bits(is_allowed(work, narrow(cut + 1.0), narrow(left_weight), left, right)) != 0
        gains[cut], medians.tree[cut] = node.impurity - gains[cut] if allowed else -np.inf, left_weight
        highest = maximum(highest, gains[cut])
    store(gains, size - 1, narrow(-np.inf))
    if is_contender(work, highest):
        cut = first_tied(gains, highest, node.slack)
        rank = column.low + (entries[cut] >> PLACE_BITS)
        if offer(work, highest, column.index, column.variant, rank, medians.tree[cut]):
            work.best.middle = (medians.left_medians[cut] + medians.right_medians[cut]) / 2


@optional
def subtract_level_costs(medians: Medians, levels: Levels, work: Work) -> None:
    """Leave in `costs[0]` the gain of a branch for each level.

    A level's cost is the sum over the upper half of its weight, less that over the lower half.
    """
    weights, gain = in_node(work, work.sample.weights, 0), work.node.impurity
    for output in range(work.node.n_targets):
        first = output * work.sample.half
        for index in range(levels.count):
            levels.sums[index] = levels.weights[index] / 2  # what its lower half still lacks
        for place in range(work.node.size):
            i = medians.by_target[first + place]
            lower = minimum(weights[i], levels.sums[work.column.ranks[i]])
            levels.sums[work.column.ranks[i]] -= lower
            gain -= (weights[i] - 2 * lower) * medians.centred[first + place]
    medians.costs[0] = gain
