"""The search of a small node, eight columns at a time. Most of a full tree's nodes are small.

A *tile* has a vector for each row of the node, with a column's rank in each lane. Every row is
a candidate cut in every lane, and comparing it with all the rows gives the sums on its left.
That is quadratic, but it has no sort, no histogram and hardly a branch.
"""

import numpy as np

from bosco.engine.bits import lowest_bit
from bosco.engine.compiling import inlined, step
from bosco.engine.memory import Span, word_at
from bosco.engine.ranking import NONE
from bosco.engine.scoring import is_contender, offer, score_slots
from bosco.engine.state import BEYOND, COUNT, FIRST_TARGET, MISSING_LAST, WEIGHT, Work
from bosco.engine.summary import in_node
from bosco.engine.vectors import (
    NARROW,
    WIDE,
    as_floats,
    largest,
    load,
    load_narrow,
    mask_bits,
    maximum,
    minimum,
    narrow,
    narrow_from,
    store,
    twice,
    where,
    wide,
    zero_of,
)

CUTS_AT_ONCE = 2 * WIDE  # enough independent sums to hide the latency of an addition


@inlined
def suits_tiles(work: Work) -> bool:
    node = work.node
    return (
        node.size <= work.settings.pair_limit
        and node.size**2 * (1 + node.n_scored) <= work.settings.tile_limit
    )


@step
def search_tile(work: Work, indices: Span, n_lanes: int) -> tuple[int, int]:
    """Offer the best cut in these columns.

    Returns two sets of lanes, as bits: those that are constant, and those left for the general
    search because they have missing values or are split by their levels.
    """
    node, tile, size = work.node, work.histogram.tile, work.node.size
    limits = tile[len(tile) - NARROW :]
    for lane in range(n_lanes):
        limits[lane] = _gather_lane(work, indices[lane], tile[lane:])
    low, high = narrow(BEYOND), narrow(0)
    for i in range(size):
        low, high = minimum(low, load_narrow(tile, i * NARROW)), maximum(high, load_narrow(tile, i * NARROW))
    used, plain = (1 << n_lanes) - 1, high < load_narrow(limits, 0)
    constant = mask_bits(low == high) & used
    others = used & ~constant & ~mask_bits(plain)
    if constant | others == used:
        return constant, others
    _sum_lanes(work)
    score_slots(work, 0, size * NARROW - 1)
    scores, highest = work.histogram.scores, narrow(-np.inf)
    ceilings = where(plain & (narrow_from(0) < n_lanes), high, 0)
    for at in range(0, size * NARROW, NARROW):
        highest = maximum(highest, where(load_narrow(tile, at) < ceilings, load_narrow(scores, at), -np.inf))
    gain = largest(highest)
    if is_contender(work, gain):
        # Lanes are in the order of the draw, so a tie goes to the first lane and its lowest rank.
        lane, lowest = lowest_bit(mask_bits(highest >= gain - node.slack)), BEYOND << 32
        for slot in range(lane, size * NARROW, NARROW):
            lowest = minimum(
                lowest, where(scores[slot] >= gain - node.slack, tile[slot] << 32 | slot, lowest)
            )
        left_weight = work.histogram.left[WEIGHT * work.histogram.stride + (lowest & BEYOND)]
        offer(work, gain, indices[lane], MISSING_LAST, lowest >> 32, left_weight)
    return constant, others


@inlined
def _gather_lane(work: Work, index: int, lane: Span) -> int:
    """Returns the rank from which the column needs the general search."""
    described, rows, size = work.table.columns[index], work.sample.rows[work.node.start :], work.node.size
    cells, width = work.table.cells[described.start :], int(described.width)
    mask = (1 << 8 * width) - 1
    for i in range(size):
        lane[i * NARROW] = word_at(cells, rows[i] * width) & mask
    if described.n_levels == 0:
        return int(described.n_values)
    if work.orders.starts[index] == NONE:
        return 0
    positions = work.orders.positions[work.orders.starts[index] :]
    for i in range(size):
        lane[i * NARROW] = positions[lane[i * NARROW]]
    return int(described.n_values)


@inlined
def _sum_lanes(work: Work) -> None:
    _sum_left(work, WEIGHT, in_node(work, work.sample.weights, 0))
    if work.settings.min_leaf_rows > 1:
        _sum_left(work, COUNT, work.histogram.ones)
    for target in range(work.node.n_scored):
        _sum_left(work, FIRST_TARGET + target, _amounts_of(work.node.amounts, work, target))


@inlined
def _amounts_of(amounts: Span | None, work: Work, target: int) -> Span:
    if amounts is not None:
        return amounts[target * work.sample.half :]
    weights, own = in_node(work, work.sample.weights, 0), work.histogram.class_weights
    offset = (FIRST_TARGET + target) * work.histogram.stride
    for at in range(0, work.node.size, WIDE):
        store(own, at, where(load(work.node.lanes, at) == offset, load(weights, at), 0))
    return own


@inlined
def _sum_left(work: Work, lane: int, amounts: Span) -> None:
    tile, size, left = (
        work.histogram.tile,
        work.node.size,
        work.histogram.left[lane * work.histogram.stride :],
    )
    for at in range(0, size * NARROW, CUTS_AT_ONCE):
        cuts, more_cuts = load(tile, at), load(tile, at + WIDE)
        sums, more_sums = wide(zero_of(amounts)), wide(zero_of(amounts))
        for i in range(size):
            ranks = twice(load_narrow(tile, i * NARROW))
            sums = where(ranks <= cuts, sums + amounts[i], sums)
            more_sums = where(ranks <= more_cuts, more_sums + amounts[i], more_sums)
        store(left, at, as_floats(sums))
        store(left, at + WIDE, as_floats(more_sums))
