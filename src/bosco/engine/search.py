"""The search for a node's best split: which columns are tried, and how each kind is."""

import numpy as np

from bosco.engine.bits import random_below, uniform
from bosco.engine.columns import gather, keep_one_cut, put_missing_first
from bosco.engine.compiling import inlined, optional, step
from bosco.engine.histogram import choose_rows
from bosco.engine.levels import (
    EXHAUSTIVE_LIMIT,
    arrange_levels,
    first_arm,
    multiway_gain,
    number_levels,
    try_every_subset,
)
from bosco.engine.medians import scan_sorted, subtract_level_costs
from bosco.engine.memory import Span
from bosco.engine.ranking import NONE
from bosco.engine.scanning import BETWEEN, clear_base, scan, scan_column, try_one_cut
from bosco.engine.scoring import is_contender, offer
from bosco.engine.sorting import count_below
from bosco.engine.state import MISSING_FIRST, MISSING_LAST, WEIGHT, Draw, Levels, Medians, Work
from bosco.engine.tiles import search_tile, suits_tiles
from bosco.engine.vectors import NARROW, maximum, minimum, where

OPEN_LIMIT = 128  # stretches set aside before they are opened, which keeps their memory fixed
STRETCH_ROOM = 512  # for those, and for what opening one adds at each of at most 31 levels
_CUT_DRAWS = 1 << 32  # the node's random numbers from here on belong to random cuts


@inlined
def splits_by_levels(work: Work, index: int) -> bool:
    return (
        work.levels is not None
        and work.table.columns[index].n_levels > 0
        and work.orders.starts[index] == NONE
    )


@inlined
def _swap_columns(work: Work) -> None:
    work.column, work.spare_column = work.spare_column, work.column


@inlined
def _load_plain(work: Work, index: int) -> None:
    if work.column.index == work.best.column and work.column.variant == work.best.variant:
        _swap_columns(work)
    gather(work, index)


@step
def load_variant(work: Work, index: int, variant: int) -> None:
    if splits_by_levels(work, index):
        _load_plain(work, index)
        _load_levels(work.levels, work, variant)
    elif work.spare_column.index == index and work.spare_column.variant == variant:
        _swap_columns(work)
    elif work.column.index != index or work.column.variant != variant:
        is_kept = work.column.index == work.best.column and work.column.variant == work.best.variant
        if is_kept or work.column.index != index or work.column.variant != MISSING_LAST:
            _load_plain(work, index)
        if variant == MISSING_FIRST:
            put_missing_first(work.column, work.node.size, work.table.columns[index].n_values)


@optional
def _load_levels(levels: Levels, work: Work, variant: int) -> None:
    number_levels(levels, work)
    arrange_levels(levels, work, variant)


@inlined
def _search_loaded(work: Work) -> None:
    if work.medians is None:
        scan_column(work)
    scan_sorted(work.medians, work)
    if work.histogram.n_stretches >= OPEN_LIMIT:
        _open_stretches(work)


@step
def _open_stretches(work: Work) -> None:
    histogram, n_lanes = work.histogram, work.node.n_lanes
    while histogram.n_stretches and not work.stop[0]:
        histogram.n_stretches -= 1
        stretch = histogram.stretches[histogram.n_stretches]
        if not is_contender(work, stretch.bound + work.node.slack):
            continue
        if work.column.index != stretch.column or work.column.variant != stretch.variant:
            load_variant(work, stretch.column, stretch.variant)
        count, low, high = choose_rows(work, stretch.low, stretch.high)
        if low < high:
            for lane in range(n_lanes):
                histogram.base[lane] = histogram.stretch_bases[histogram.n_stretches * n_lanes + lane]
            scan(work, BETWEEN, count, low, high)
    histogram.n_stretches = 0
    clear_base(work)


@optional
def _search_levels(levels: Levels, work: Work, index: int) -> None:
    number_levels(levels, work)
    work.column.variant = NONE
    few = levels.count <= EXHAUSTIVE_LIMIT
    if work.settings.multiway:
        _search_multiway(levels, work.medians, work, index)
    elif few and work.medians is None:
        try_every_subset(levels, work)
    else:
        # Two classes order the levels alike.
        n_orders = 1 if work.node.n_targets == 2 and work.settings.n_outputs == 1 else work.node.n_targets
        for variant in range(int(few), 1 << (levels.count - 1) if few else n_orders):
            load_variant(work, index, variant)
            _search_loaded(work)


@inlined
def _search_multiway(levels: Levels, medians: Medians | None, work: Work, index: int) -> None:
    n_other_leaves = work.output.counts[0] // 2  # half of the nodes so far
    if work.settings.max_leaves != NONE and n_other_leaves + levels.count > work.settings.max_leaves:
        return
    gain, spread = multiway_gain(levels, work)
    if medians is not None:
        subtract_level_costs(medians, levels, work)
        gain = medians.costs[0] if gain > -np.inf else gain
    arm = first_arm(levels, work.table.columns[index].n_values)
    if is_contender(work, gain) and offer(work, gain, index, arm, 0, 0.0):
        work.best.branches, work.best.spread = levels.count, spread


@optional
def next_arm(levels: Levels, work: Work, index: int) -> None:
    """Go on with a multiway question, whatever this arm gains by itself."""
    gather(work, index)
    number_levels(levels, work)
    offer(work, 0.0, index, first_arm(levels, work.table.columns[index].n_values), 0, 0.0)
    work.best.branches = levels.count


@inlined
def _rank_at(work: Work, values: Span, low: int, high: int, threshold: float) -> int:
    """A rank that parts the node's rows as the threshold does."""
    column, cut = work.column, low
    if column.count == work.node.size <= work.settings.pair_limit:
        # These loads overlap, while each of a binary search's waits for the last.
        for i in range(column.count):
            rank = minimum(maximum(column.ranks[i] - column.variant, low), high)
            cut = maximum(cut, where(values[rank] <= threshold, rank, low))
        return cut
    cut += count_below(values[low + 1 :], high - low - 1, threshold)
    return cut + (values[cut + 1] == threshold)


@step
def _search_at_random(work: Work, index: int) -> None:
    """Try one threshold, drawn evenly between the node's lowest and highest value."""
    described, seed, draws = work.table.columns[index], work.node.seed, _CUT_DRAWS + 2 * index
    values, low, high, variant = (
        work.table.values[described.first_value :],
        work.column.low,
        work.column.high,
        0,
    )
    if high == described.n_values:
        load_variant(work, index, MISSING_FIRST)
        high = work.column.high - 1
        variant = MISSING_FIRST if low < high and uniform(seed, draws + 1) < 0.5 else MISSING_LAST
        load_variant(work, index, variant)
    threshold, cut = np.inf, high  # one value beside missing ones can only be parted from them
    if low < high:
        share = uniform(seed, draws)
        threshold = values[low] * (1 - share) + values[high] * share
        threshold = threshold if values[low] <= threshold < values[high] else values[low]
        cut = _rank_at(work, values, low, high, threshold)
    if work.medians is None and work.column.count == work.node.size and work.settings.n_outputs == 1:
        try_one_cut(work, cut + variant)
    else:
        keep_one_cut(work.column, cut + variant)
        _search_loaded(work)
        work.column.index = NONE  # its ranks are spoilt
    if work.best.column == index:
        work.best.threshold = threshold


@step
def _search_column(work: Work, index: int) -> bool:
    """Offer the column's best split. Returns whether the column varies in this node."""
    _load_plain(work, index)
    if work.column.low == work.column.high:
        return False
    if splits_by_levels(work, index):
        _search_levels(work.levels, work, index)
    elif work.settings.random_cuts:
        _search_at_random(work, index)
    else:
        has_missing = work.column.high == work.table.columns[index].n_values
        for variant in range(1 + has_missing):
            if variant == MISSING_FIRST:
                load_variant(work, index, variant)
            _search_loaded(work)
    return True


@inlined
def _forget_best(work: Work) -> None:
    work.best.gain, work.best.column = -np.inf, NONE


@inlined
def begin_search(work: Work) -> None:
    work.column.index = work.spare_column.index = NONE
    _forget_best(work)
    clear_base(work)


@step
def search_one_column(work: Work, index: int) -> None:
    _forget_best(work)
    _search_column(work, index)
    _open_stretches(work)


@inlined
def swap_places(draw: Draw, a: int, b: int) -> None:
    first, second = draw.columns[a], draw.columns[b]
    draw.columns[a], draw.columns[b], draw.places[second], draw.places[first] = second, first, a, b


@inlined
def _draw_columns(work: Work, drawn: int, count: int, next_column: int) -> int:
    """Move the next columns to try to the places from `drawn` on. Returns where a draw in order has got to."""
    draw, n_columns = work.draw, len(work.table.columns)
    for turn in range(drawn, drawn + count):
        if work.settings.shuffles:
            pick = turn + random_below(work.node.seed, turn + 2, n_columns - turn)
        else:
            while draw.places[next_column] < turn:
                next_column += 1
            pick = draw.places[next_column]
        draw.picks[turn] = pick
        swap_places(draw, turn, pick)
    return next_column


@step
def search_node(work: Work, n_constant: int) -> int:
    """Find the best split. Returns how many columns are now known to be constant."""
    node, draw, settings, n_columns = work.node, work.draw, work.settings, len(work.table.columns)
    drawn, n_found, next_column, by_tiles = n_constant, 0, 0, suits_tiles(work)
    perfect = node.impurity - node.slack
    while work.best.gain < perfect and not work.stop[0]:
        tries_left = minimum(settings.max_columns - (drawn - n_constant - n_found), n_columns - drawn)
        if tries_left == 0:
            break
        count, constant, others = 1, 0, 1
        if by_tiles:
            count = minimum(tries_left, NARROW)
        next_column = _draw_columns(work, drawn, count, next_column)
        if by_tiles:
            constant, others = search_tile(work, draw.columns[drawn:], count)
        for lane in range(count if constant | others else 0):
            index = draw.columns[drawn + lane]
            draw.constants[n_found] = index
            n_found += not _search_column(work, index) if others >> lane & 1 else constant >> lane & 1 == 1
        if settings.gain_ratio:
            _note_ratio(work, drawn)
        drawn += count
    if settings.gain_ratio:
        _choose_by_ratio(work, n_constant, drawn)
    elif work.histogram.n_stretches:
        _open_stretches(work)
    if work.best.gain >= perfect:
        # How soon a perfect cut shows depends on the buckets, so it must leave no trace in later draws.
        for turn in range(drawn - 1, n_constant - 1, -1):
            swap_places(draw, turn, draw.picks[turn])
        return n_constant
    for found in range(n_found):
        swap_places(draw, n_constant + found, draw.places[draw.constants[found]])
    return n_constant + n_found


@step
def _note_ratio(work: Work, turn: int) -> None:
    """Each column enters with its own best cut, which is chosen by gain."""
    _open_stretches(work)
    best, weight = work.best, work.node.totals[WEIGHT]
    left, right = best.left_weight, weight - best.left_weight
    by_arms = best.column != NONE and work.settings.multiway and splits_by_levels(work, best.column)
    spread = best.spread if by_arms else left * np.log(weight / left) + right * np.log(weight / right)
    work.draw.gains[turn], work.draw.ratios[turn] = best.gain, best.gain / spread if spread > 0 else 0.0
    _forget_best(work)


@step
def _choose_by_ratio(work: Work, first: int, end: int) -> None:
    """C4.5's rule: the highest ratio among the splits of at least average gain."""
    draw, gains, count = work.draw, 0.0, 0
    for turn in range(first, end):
        if draw.gains[turn] > -np.inf:
            gains, count = gains + draw.gains[turn], count + 1
    winner, highest = NONE, -np.inf
    for turn in range(first, end if count else first):
        if draw.gains[turn] >= gains / count - work.node.slack and draw.ratios[turn] > highest + 1e-10:
            winner, highest = draw.columns[turn], draw.ratios[turn]
    if winner != NONE:
        search_one_column(work, winner)
