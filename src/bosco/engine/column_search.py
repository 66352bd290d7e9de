"""The search of one column at a node, in the way that its kind and the settings call for."""

import numpy as np

from bosco.engine.bits import uniform
from bosco.engine.columns import gather, keep_one_cut
from bosco.engine.compiling import inlined, optional, step
from bosco.engine.histogram import choose_rows
from bosco.engine.levels import (
    EXHAUSTIVE_LIMIT,
    first_arm,
    multiway_gain,
    number_levels,
    try_every_subset,
)
from bosco.engine.loading import load_plain, load_variant, splits_by_levels
from bosco.engine.medians import scan_sorted, subtract_level_costs
from bosco.engine.memory import Span
from bosco.engine.nodes import midpoint
from bosco.engine.ranking import NONE
from bosco.engine.scanning import BETWEEN, clear_base, scan, scan_column, try_one_cut
from bosco.engine.scoring import is_contender, offer
from bosco.engine.sorting import count_below
from bosco.engine.state import MISSING_FIRST, MISSING_LAST, N_NODES, Levels, Medians, Work
from bosco.engine.vectors import maximum, minimum, where

OPEN_LIMIT = 128  # stretches set aside before they are opened, which keeps their memory fixed
STRETCH_ROOM = 512  # for those, and for what opening one adds at each of at most 31 levels
_CUT_DRAWS = 1 << 32  # the node's random numbers from here on belong to random cuts


@inlined
def _search_loaded(work: Work) -> None:
    if work.medians is None:
        scan_column(work)
    scan_sorted(work.medians, work)
    if work.histogram.n_stretches >= OPEN_LIMIT:
        open_stretches(work)


@step
def open_stretches(work: Work) -> None:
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
    n_other_leaves = work.output.counts[N_NODES] // 2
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
def _draw_threshold(work: Work, values: Span, low: int, high: int, share: float) -> float:
    """Evenly between the finite values. Infinite ones are parted from them when one is left."""
    lowest, highest = values[low], values[high]
    if lowest == -np.inf or highest == np.inf:
        lowest, highest = _finite_range(work, values, low, high)
    threshold = lowest * (1 - share) + highest * share
    if lowest <= threshold < highest:
        return threshold
    return lowest if lowest < values[high] else midpoint(values[low], values[high])


@step
def _finite_range(work: Work, values: Span, low: int, high: int) -> tuple[float, float]:
    column, lowest, highest = work.column, np.inf, -np.inf
    for i in range(-1 if column.count < work.node.size else 0, column.count):
        rank = (column.common if i < 0 else column.ranks[i]) - column.variant
        if low <= rank <= high and abs(values[rank]) < np.inf:
            lowest, highest = minimum(lowest, values[rank]), maximum(highest, values[rank])
    return lowest, highest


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
        threshold = _draw_threshold(work, values, low, high, uniform(seed, draws))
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
def search_column(work: Work, index: int) -> bool:
    """Offer the column's best split. Returns whether the column varies in this node."""
    load_plain(work, index)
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
