"""The search of a small node, eight columns at a time. Most of a full tree's nodes are small.

A *tile* has a vector for each row of the node, with a column's rank in each lane. Every row is
a candidate cut in every lane, and comparing it with all the rows gives the sums on its left.
That is quadratic, but it has no sort, no histogram and hardly a branch. Extra trees have one
candidate in each lane.
"""

import numpy as np

from bosco.engine.constants import BEYOND, NONE
from bosco.engine.jit.bits import low_bits, lowest_bit
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.memory import Span, prefetch, word_at
from bosco.engine.jit.vectors import (
    NARROW,
    WIDE,
    Vector,
    add_where,
    as_floats,
    as_type_of,
    largest,
    load,
    load_narrow,
    mask_bits,
    maximum,
    minimum,
    narrow,
    narrow_from,
    narrow_lanes_of,
    store,
    twice,
    where,
    wide,
    zero_of,
)
from bosco.engine.splitting.columns import cells_of
from bosco.engine.splitting.random_cuts import draw_threshold, values_of
from bosco.engine.splitting.scoring import is_contender, keep_allowed, offer, score_bins
from bosco.engine.splitting.summary import node_weights, target_amounts
from bosco.engine.state import (
    COUNT,
    FIRST_TARGET,
    MISSING_FIRST,
    MISSING_LAST,
    WEIGHT,
    Histogram,
    Node,
    Settings,
    Work,
)


@inlined
def suits_tiles(settings: Settings, node: Node) -> bool:
    n_cuts = 1 if settings.random_cuts else node.size
    return (
        node.size <= settings.pair_limit and node.size * n_cuts * (1 + node.n_scored) <= settings.tile_limit
    )


@step
def search_tile(work: Work, indices: Span, n_lanes: int) -> tuple[int, int]:
    """Offer the best cut in these columns.

    Returns two sets of lanes, as bits: the constant ones, and those left to the general search.
    """
    tile, end = work.histogram.tile, work.node.size * NARROW
    missing_ranks = tile[len(tile) - NARROW :]
    for lane in range(n_lanes):
        missing_ranks[lane] = _gather_lane(work, indices[lane], tile[lane:])
    low, high, missing = narrow(BEYOND), narrow(0), load_narrow(missing_ranks, 0)
    for at in range(0, end, NARROW):
        low, high = minimum(low, load_narrow(tile, at)), maximum(high, load_narrow(tile, at))
    varies = (low < high) & (narrow_from(0) < n_lanes)
    constant = ~mask_bits(varies) & low_bits(n_lanes)
    if work.settings.random_cuts:
        plain = mask_bits(varies & (high < missing))
        return constant, mask_bits(varies) ^ _offer_random_cuts(work, indices, plain, low, high)
    if mask_bits(varies & (missing != NONE)):
        _offer_best(work, indices, MISSING_LAST, tile, end, where(varies & (missing != NONE), high, 0))
    if mask_bits(varies & (high == missing)):
        highest = narrow(0)
        for at in range(0, end, NARROW):
            ranks = where(load_narrow(tile, at) == missing, 0, load_narrow(tile, at) + 1)
            store(tile, at, ranks)
            highest = maximum(highest, ranks)
        _offer_best(work, indices, MISSING_FIRST, tile, end, where(varies & (high == missing), highest, 0))
    return constant, mask_bits(varies & (missing == NONE))


@step
def _offer_random_cuts(work: Work, indices: Span, lanes: int, low: Vector, high: Vector) -> int:
    """Offer a cut in each of these lanes that has no infinite value, and return those."""
    tile = work.histogram.tile
    cuts = work.histogram.random_cuts
    thresholds = work.histogram.thresholds
    waiting = lanes
    store(cuts, 0, low)  # each lane's cut will take the place of its lowest rank
    store(cuts, NARROW, high)
    while waiting:  # so that all the lanes' waits for memory overlap
        lane, waiting = lowest_bit(waiting), waiting & (waiting - 1)
        values = values_of(work.table, indices[lane])
        for at in range(lane, work.node.size * NARROW, NARROW):
            prefetch(values, tile[at])
    waiting = lanes
    while waiting:
        lane, waiting = lowest_bit(waiting), waiting & (waiting - 1)
        values = values_of(work.table, indices[lane])
        lowest, highest = values[cuts[lane]], values[cuts[NARROW + lane]]
        lanes ^= (not highest - lowest < np.inf) << lane
        thresholds[lane] = draw_threshold(work.node, indices[lane], lowest, highest)
        cuts[lane] = _highest_up_to(values, thresholds[lane], tile[lane:], work.node.size)
    winner = _offer_best(work, indices, MISSING_LAST, cuts, NARROW, where(narrow_lanes_of(lanes), high, 0))
    if winner != NONE:
        work.best.threshold = thresholds[winner]
    return lanes


@inlined
def _highest_up_to(values: Span, threshold: float, lane: Span, size: int) -> int:
    cut = 0
    for at in range(0, size * NARROW, NARROW):
        cut = maximum(cut, where(values[lane[at]] <= threshold, lane[at], 0))
    return cut


@step
def _offer_best(work: Work, indices: Span, ordering: int, cuts: Span, end: int, ceilings: Vector) -> int:
    """Of the cuts up to `end`, those below their lane's ceiling count. Returns the lane that won, or NONE."""
    scores, highest = work.histogram.scores, narrow(-np.inf)
    _sum_statistics(work, cuts, end)
    score_bins(work, 0, end - 1)
    for at in range(0, end, NARROW):
        gains = keep_allowed(scores, at, load_narrow(cuts, at) < ceilings)
        highest = maximum(highest, gains)
    gain = largest(highest)
    if is_contender(work.node, work.best, gain):
        # Lanes are in the order of the draw, so a tie goes to the first lane and its lowest rank.
        tied = gain - work.node.slack
        lane, lowest = lowest_bit(mask_bits(highest >= tied)), BEYOND << 32
        for bin in range(lane, end, NARROW):
            lowest = minimum(lowest, where(scores[bin] >= tied, cuts[bin] << 32 | bin, lowest))
        left_weight = work.histogram.left[WEIGHT * work.histogram.stride + (lowest & BEYOND)]
        if offer(work, gain, indices[lane], ordering, lowest >> 32, left_weight):
            return lane
    return NONE


@inlined
def _gather_lane(work: Work, index: int, lane: Span) -> int:
    """Returns the rank of a missing value, or NONE if the column is split by its levels."""
    described, rows, size = work.table.columns[index], work.sample.rows[work.node.start :], work.node.size
    cells, stride, mask = cells_of(work.table, work.node, described)
    for i in range(size):
        lane[i * NARROW] = word_at(cells, rows[i] * stride) & mask
    if described.n_levels == 0:
        return int(described.n_values)
    if work.orders.starts[index] == NONE:
        return NONE
    positions = work.orders.positions[work.orders.starts[index] :]
    for i in range(size):
        lane[i * NARROW] = positions[lane[i * NARROW]]
    return int(described.n_values)


@inlined
def _sum_statistics(work: Work, cuts: Span, end: int) -> None:
    sample, node, histogram = work.sample, work.node, work.histogram
    for target in range(node.n_scored):  # each pass sums two statistics, so a later one repeats the weight
        amounts = target_amounts(node.amounts, sample, node, histogram, target)
        _sum_left(node, histogram, cuts, end, node_weights(sample, node), FIRST_TARGET + target, amounts)
    if work.settings.min_leaf_rows > 1:
        _sum_left(node, histogram, cuts, end, node_weights(sample, node), COUNT, histogram.ones)


@inlined
def _sum_left(
    node: Node, histogram: Histogram, all_cuts: Span, end: int, weights: Span, statistic: int, amounts: Span
) -> None:
    """The weight and one more statistic, on the left of each cut."""
    tile, size, left, stride = histogram.tile, node.size, histogram.left, histogram.stride
    for at in range(0, end, WIDE):
        cuts = as_type_of(weights, load(all_cuts, at))
        left_weights = sums = wide(zero_of(weights))
        for i in range(size):
            goes_left = twice(as_type_of(weights, load_narrow(tile, i * NARROW))) <= cuts
            left_weights, sums = (
                add_where(goes_left, left_weights, weights[i]),
                add_where(goes_left, sums, amounts[i]),
            )
        store(left, WEIGHT * stride + at, as_floats(left_weights))
        store(left, statistic * stride + at, as_floats(sums))
