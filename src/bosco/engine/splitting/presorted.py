"""The search of a middling node, where a regressor tries most columns: each is sorted once for a subtree.

A node's *block* lists its rows in the order of each column in turn. An entry has the row's place in the node
in its low half, and in its high half a number that equal ranks share. Running sums along the block give the
left side of every cut, and a stable partition of it gives the children's blocks.
"""

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.jit.bits import bit_length, low_bits
from bosco.engine.jit.compiling import inlined, optional, step
from bosco.engine.jit.gathers import gather_by_low_half
from bosco.engine.jit.memory import Element, Span
from bosco.engine.jit.packing import append
from bosco.engine.jit.vectors import (
    NARROW,
    WIDE,
    largest,
    load,
    load_narrow,
    mask_bits,
    maximum,
    narrow,
    narrow_from,
    store,
    where,
    zero_of,
)
from bosco.engine.sorting import sort_entries
from bosco.engine.splitting.columns import gather, rank_at
from bosco.engine.splitting.loading import splits_by_levels
from bosco.engine.splitting.scoring import first_tied, is_contender, keep_allowed, offer, score_bins
from bosco.engine.splitting.summary import node_weights, target_amounts
from bosco.engine.state import COUNT, FIRST_TARGET, MISSING_LAST, WEIGHT, Histogram, Presorted, Work

FEWEST_ROWS = 6  # tiles are quicker for fewer
COLUMNS_AT_ONCE = 16
CONSTANT, UNSORTED = -1, -2  # in place of a column's position in the blocks
PLACE_BITS = 16
PLACE = (1 << PLACE_BITS) - 1


@optional
def sort_columns(presorted: Presorted, work: Work, n_constant: int) -> None:
    """Give the node a block if it is due one. Columns with gaps, or split by their levels, stay out."""
    column, size, entries, n_sorted = work.column, work.node.size, presorted.entries, 0
    if work.node.block_start != NONE or not FEWEST_ROWS <= size <= work.settings.sort_limit:
        return
    for turn in range(n_constant, len(work.table.columns)):
        index = work.draw.columns[turn]
        gather(work, index)
        presorted.positions[index] = CONSTANT if column.low == column.high else UNSORTED
        has_gaps = column.high == work.table.columns[index].n_values
        if column.low == column.high or has_gaps or splits_by_levels(work, index):
            continue
        for place in range(size):
            entries[place] = (column.ranks[place] - column.low) << PLACE_BITS | place
        sort_entries(entries, size, PLACE_BITS, bit_length(column.high - column.low), presorted.spare)
        block, group, previous = presorted.blocks[n_sorted * size :], 0, 0
        for i in range(size):
            group, previous = group + (entries[i] >> PLACE_BITS != previous), entries[i] >> PLACE_BITS
            block[i] = group << PLACE_BITS | entries[i] & PLACE
        presorted.positions[index], n_sorted = n_sorted, n_sorted + 1
    presorted.n_columns, work.node.block_start = n_sorted, 0


@step
def search_sorted(presorted: Presorted, work: Work, indices: Span, count: int) -> tuple[int, int]:
    """Offer the best cut in these columns, and return what `search_tile` does."""
    node, histogram, size = work.node, work.histogram, work.node.size
    block, lanes, constant, others = presorted.blocks[node.block_start :], presorted.lanes, 0, 0
    n_varying, weights = 0, node_weights(work.sample, node)
    for lane in range(count):
        position = presorted.positions[indices[lane]]
        first = maximum(position, 0) * size
        varies = (position >= 0) & (block[first] ^ block[first + size - 1] > PLACE)
        constant |= ((position != UNSORTED) & (not varies)) << lane
        others |= (position == UNSORTED) << lane
        lanes[n_varying], presorted.starts[n_varying], n_varying = lane, first, n_varying + varies
    end, starts = n_varying * size, presorted.starts
    if end == 0:
        return constant, others
    for target in range(node.n_scored):
        amounts = target_amounts(node.amounts, work.sample, node, histogram, target)
        _sum_along(histogram, block, starts, n_varying, size, weights, FIRST_TARGET + target, amounts)
    if work.settings.min_leaf_rows > 1:
        _sum_along(histogram, block, starts, n_varying, size, weights, COUNT, histogram.ones)
    signs_apart, node.sums_signs_apart = node.sums_signs_apart, False
    score_bins(work, 0, end - 1)
    node.sums_signs_apart = signs_apart
    gain = _drop_cuts_between_equals(histogram.scores, block, starts, n_varying, size)
    if is_contender(node, work.best, gain):
        bin = first_tied(histogram.scores, gain, node.slack)
        index, place = indices[lanes[bin // size]], block[starts[bin // size] + bin % size] & PLACE
        left_weight = histogram.left[WEIGHT * histogram.stride + bin]
        offer(work, gain, index, MISSING_LAST, rank_at(work, index, place), left_weight)
    return constant, others


@inlined
def _sum_along(
    histogram: Histogram,
    block: Span,
    starts: Span,
    n_columns: int,
    size: int,
    weights: Span,
    statistic: int,
    amounts: Span,
) -> None:
    """The running weight and one more statistic, for one column after another."""
    left_weights, sums = (
        histogram.left[WEIGHT * histogram.stride :],
        histogram.left[statistic * histogram.stride :],
    )
    for turn in range(n_columns):
        entries, weight, total = block[starts[turn] :], zero_of(weights), zero_of(weights)
        own_weights, own_sums = left_weights[turn * size :], sums[turn * size :]
        for i in range(size):
            place = entries[i] & PLACE
            weight, total = weight + weights[place], total + amounts[place]
            own_weights[i], own_sums[i] = weight, total


@inlined
def _drop_cuts_between_equals(scores: Span, block: Span, starts: Span, n_columns: int, size: int) -> float:
    """Returns the highest gain of those that are left."""
    highest = narrow(-np.inf)
    for turn in range(n_columns):
        entries, own = block[starts[turn] :], scores[turn * size :]
        after = load_narrow(own, size)
        for at in range(0, size, NARROW):
            is_cut = (load_narrow(entries, at) ^ load_narrow(entries, at + 1) > PLACE) & (
                narrow_from(at) < size - 1
            )
            gains = keep_allowed(own, at, is_cut)
            highest = maximum(highest, gains)
        store(own, size, after)
    return largest(highest)


@optional
def split_block(presorted: Presorted, work: Work, left_child: Element, right_child: Element) -> None:
    """The right child's block takes the place of its parent's, and the left child's comes after it."""
    start, size, ranks, cut = work.node.block_start, work.node.size, work.column.ranks, work.best.cut
    left_child.block_start = right_child.block_start = NONE
    if start == NONE or maximum(left_child.size, right_child.size) < FEWEST_ROWS:
        return
    block, new_places, waiting, n_left = presorted.blocks[start:], presorted.new_places, presorted.waiting, 0
    for place in range(size):  # the sign says the side
        goes_left = ranks[place] <= cut
        new_places[place] = where(goes_left, n_left - (1 << 31), place - n_left)
        n_left += goes_left
    left, right, end = 0, 0, size * presorted.n_columns
    for at in range(0, end, WIDE):
        places, real = gather_by_low_half(new_places, block, at), low_bits(end - at)
        entries, bits = load(block, at) & ~PLACE | places & PLACE, mask_bits(places < 0)
        left, right = append(waiting, left, entries, real & bits), append(block, right, entries, real & ~bits)
    for at in range(0, left, WIDE):
        store(block, right + at, load(waiting, at))
    left_child.block_start = where(left_child.size < FEWEST_ROWS, NONE, start + right)
    right_child.block_start = where(right_child.size < FEWEST_ROWS, NONE, start)
