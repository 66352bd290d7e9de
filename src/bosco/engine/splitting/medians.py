"""Absolute error. It is no function of sums, so its cuts are scored by a sorted scan.

Rows join each side one at a time, in the column's order, while `deviations` follows that side's median.
"""

import numpy as np

from bosco.engine.constants import TIE
from bosco.engine.jit.bits import bit_length
from bosco.engine.jit.compiling import inlined, optional
from bosco.engine.jit.vectors import mask_bits, maximum, minimum, narrow, store
from bosco.engine.ranking import RankedTable
from bosco.engine.sorting import sort_entries
from bosco.engine.splitting.columns import fill_in
from bosco.engine.splitting.deviations import follow_median
from bosco.engine.splitting.scoring import first_tied, is_allowed, is_contender, offer
from bosco.engine.splitting.summary import in_node, node_weights
from bosco.engine.state import WEIGHT, Levels, LoadedColumn, Medians, Node, Sample, Work

PLACE_BITS = 31
PLACE = (1 << PLACE_BITS) - 1


@optional
def find_medians(medians: Medians, table: RankedTable, sample: Sample, node: Node) -> None:
    """Order the node's rows by each output, and replace its means and impurity."""
    size, weights = node.size, node_weights(sample, node)
    if node.pure:
        return
    node.impurity = 0.0
    for output in range(node.n_targets):
        ranks = in_node(sample, node, sample.labels, output)
        targets = in_node(sample, node, sample.targets, output)
        for i in range(size):
            medians.entries[i] = ranks[i] << PLACE_BITS | i
        sort_entries(medians.entries, size, PLACE_BITS, bit_length(table.n_rows), medians.spare)
        first, half, below = output * sample.half, node.totals[WEIGHT] / 2, 0.0
        lower = upper = targets[0]
        for place in range(size):
            i = medians.entries[place] & PLACE
            medians.by_target[first + place], medians.target_places[first + i] = i, place
            medians.weights[first + place] = weights[i]
            medians.centred[first + place] = (targets[i] - node.centres[output]) / node.unit
            lower = targets[i] if below < half * (1 - TIE) else lower
            upper = targets[i] if below <= half * (1 + TIE) else upper
            below += weights[i]
        node.values[output] = lower if lower == upper else lower / 2 + upper / 2
        for i in range(size):
            node.impurity += weights[i] * abs(targets[i] - lower) / node.unit
    node.slack = TIE * node.impurity


@inlined
def _add_costs(medians: Medians, sample: Sample, node: Node, output: int) -> None:
    """Add both sides' costs to each cut. The cut at k has the first k + 1 rows on its left."""
    size, first, places, costs = node.size, output * sample.half, medians.places, medians.side_costs
    ranks, weights, centred = medians.ranks, medians.weights[first:], medians.centred[first:]
    for side in range(2):
        for turn in range(size):
            entry = medians.entries[size - 1 - turn if side else turn]
            places[turn], ranks[turn] = medians.target_places[first + (entry & PLACE)], entry >> PLACE_BITS
        side_medians = medians.right_medians if side else medians.left_medians
        follow_median(
            places, ranks, size, weights, centred, medians.links, medians.fenwick, costs, side_medians
        )
        for cut in range(size - 1):
            medians.costs[cut] += costs[size - 2 - cut if side else cut]


@inlined
def _side_medians(medians: Medians, node: Node, cut: int) -> tuple[float, float]:
    """They are kept only under a monotonic constraint."""
    if len(medians.left_medians) == 0:
        return 0.0, 0.0
    return medians.left_medians[cut], medians.right_medians[node.size - 2 - cut]


@optional
def scan_sorted(medians: Medians, work: Work) -> None:
    """Offer the loaded column's best cut."""
    node, column, size, entries = work.node, work.column, work.node.size, medians.entries
    fill_in(column, size)
    for i in range(size):
        entries[i], medians.costs[i] = (column.ranks[i] - column.low) << PLACE_BITS | i, 0.0
    sort_entries(entries, size, PLACE_BITS, bit_length(column.high - column.low), medians.spare)
    for output in range(node.n_targets):
        _add_costs(medians, work.sample, node, output)
    weights, gains, highest, left_weight = node_weights(work.sample, node), medians.costs, -np.inf, 0.0
    for cut in range(size - 1):
        left_weight += weights[entries[cut] & PLACE]
        allowed = entries[cut] >> PLACE_BITS != entries[cut + 1] >> PLACE_BITS
        if allowed and node.constrained:
            left, right = _side_medians(medians, node, cut)
            allowed = (
                mask_bits(
                    is_allowed(work, narrow(cut + 1.0), narrow(left_weight), narrow(left), narrow(right))
                )
                != 0
            )
        gains[cut] = node.impurity - gains[cut] if allowed else -np.inf
        medians.left_weights[cut] = left_weight
        highest = maximum(highest, gains[cut])
    store(gains, size - 1, narrow(-np.inf))
    if is_contender(node, work.best, highest):
        cut = first_tied(gains, highest, node.slack)
        rank = column.low + (entries[cut] >> PLACE_BITS)
        if offer(work, highest, column.index, column.ordering, rank, medians.left_weights[cut]):
            left, right = _side_medians(medians, node, cut)
            work.best.middle = (left + right) / 2


@optional
def subtract_level_costs(
    medians: Medians, levels: Levels, sample: Sample, node: Node, column: LoadedColumn
) -> None:
    """Leave in `costs[0]` the gain of a branch for each level.

    A level's cost is the sum over the upper half of its weight, less that over the lower half.
    """
    weights, gain = node_weights(sample, node), node.impurity
    for output in range(node.n_targets):
        first = output * sample.half
        for index in range(levels.count):
            levels.sums[index] = levels.weights[index] / 2  # what its lower half still lacks
        for place in range(node.size):
            i = medians.by_target[first + place]
            lower = minimum(weights[i], levels.sums[column.ranks[i]])
            levels.sums[column.ranks[i]] -= lower
            gain -= (weights[i] - 2 * lower) * medians.centred[first + place]
    medians.costs[0] = gain
