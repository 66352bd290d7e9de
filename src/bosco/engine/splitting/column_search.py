"""The search of one column at a node, in the way that its kind and the settings call for."""

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.jit.compiling import inlined, optional, step
from bosco.engine.splitting.columns import gather, keep_one_cut
from bosco.engine.splitting.histogram import choose_rows
from bosco.engine.splitting.levels import (
    EXHAUSTIVE_LIMIT,
    first_branch,
    multiway_gain,
    number_levels,
    try_every_subset,
)
from bosco.engine.splitting.loading import load_ordering, load_plain, splits_by_levels
from bosco.engine.splitting.medians import scan_sorted, subtract_level_costs
from bosco.engine.splitting.random_cuts import draw_cut
from bosco.engine.splitting.scanning import BETWEEN, clear_base, scan, scan_column, try_one_cut
from bosco.engine.splitting.scoring import is_contender, offer
from bosco.engine.state import MISSING_FIRST, N_NODES, Levels, Medians, Work

OPEN_LIMIT = 128  # ranges set aside before they are opened, which keeps their memory fixed
RANK_RANGE_ROOM = 512  # for those, and for what opening one adds at each of at most 31 levels


@inlined
def _search_loaded(work: Work) -> None:
    if work.medians is None:
        scan_column(work)
    scan_sorted(work.medians, work)
    if work.histogram.n_ranges >= OPEN_LIMIT:
        open_ranges(work)


@step
def open_ranges(work: Work) -> None:
    histogram, n_statistics = work.histogram, work.node.n_statistics
    while histogram.n_ranges and not work.stop[0]:
        histogram.n_ranges -= 1
        rank_range = histogram.ranges[histogram.n_ranges]
        if not is_contender(work.node, work.best, rank_range.bound + work.node.slack):
            continue
        if work.column.index != rank_range.column or work.column.ordering != rank_range.ordering:
            load_ordering(work, rank_range.column, rank_range.ordering)
        count, low, high = choose_rows(work, rank_range.low, rank_range.high)
        if low < high:
            for statistic in range(n_statistics):
                histogram.base[statistic] = histogram.rank_range_bases[
                    histogram.n_ranges * n_statistics + statistic
                ]
            scan(work, BETWEEN, count, low, high)
    histogram.n_ranges = 0
    clear_base(work.node, histogram)


@optional
def _search_levels(levels: Levels, work: Work, index: int) -> None:
    number_levels(levels, work)
    work.column.ordering = NONE
    few = levels.count <= EXHAUSTIVE_LIMIT
    if work.settings.multiway:
        _search_multiway(levels, work.medians, work, index)
    elif few and work.medians is None:
        try_every_subset(levels, work)
    else:
        # Two classes order the levels alike.
        n_orders = 1 if work.node.n_targets == 2 and work.settings.n_outputs == 1 else work.node.n_targets
        for ordering in range(int(few), 1 << (levels.count - 1) if few else n_orders):
            load_ordering(work, index, ordering)
            _search_loaded(work)


@inlined
def _search_multiway(levels: Levels, medians: Medians | None, work: Work, index: int) -> None:
    n_other_leaves = work.tree.counts[N_NODES] // 2
    if work.settings.max_leaves != NONE and n_other_leaves + levels.count > work.settings.max_leaves:
        return
    gain, split_info = multiway_gain(levels, work)
    if medians is not None:
        subtract_level_costs(medians, levels, work.sample, work.node, work.column)
        gain = medians.costs[0] if gain > -np.inf else gain
    branch = first_branch(levels, work.table.columns[index].n_values)
    if is_contender(work.node, work.best, gain) and offer(work, gain, index, branch, 0, 0.0):
        work.best.branches, work.best.split_info = levels.count, split_info


@optional
def next_branch(levels: Levels, work: Work, index: int) -> None:
    """Go on with a multiway split, whatever this branch gains by itself."""
    gather(work, index)
    number_levels(levels, work)
    offer(work, 0.0, index, first_branch(levels, work.table.columns[index].n_values), 0, 0.0)
    work.best.branches = levels.count


@step
def _search_at_random(work: Work, index: int) -> None:
    threshold, cut = draw_cut(work, index)
    if work.medians is None and work.column.count == work.node.size and work.settings.n_outputs == 1:
        try_one_cut(work, cut)
    else:
        keep_one_cut(work.column, cut)
        _search_loaded(work)
        work.column.index = NONE  # its ranks were changed, so it must be loaded again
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
        for ordering in range(1 + has_missing):
            if ordering == MISSING_FIRST:
                load_ordering(work, index, ordering)
            _search_loaded(work)
    return True
