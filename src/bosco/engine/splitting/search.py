"""The search for a node's best split: which columns are tried, and which of them wins."""

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.jit.bits import low_bits, random_below
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import NARROW, maximum, minimum
from bosco.engine.splitting.column_search import open_ranges, search_column
from bosco.engine.splitting.columns import find_absent, rank_at
from bosco.engine.splitting.loading import splits_by_levels
from bosco.engine.splitting.presorted import COLUMNS_AT_ONCE, search_sorted, sort_columns
from bosco.engine.splitting.scanning import clear_base
from bosco.engine.splitting.scoring import offer
from bosco.engine.splitting.summary import node_weights
from bosco.engine.splitting.tiles import search_tile, suits_tiles
from bosco.engine.state import (
    MISSING_LAST,
    RANKED,
    WANTED,
    WEIGHT,
    Best,
    ColumnDraw,
    Node,
    Presorted,
    Settings,
    SparseNode,
    Work,
)

BY_COLUMN, PRESORTED, TILES, PAIR = range(4)  # ways to search a node
SPARSE_AT_ONCE = 16  # columns


@inlined
def _forget_best(best: Best) -> None:
    best.gain, best.column = -np.inf, NONE


@inlined
def begin_search(work: Work) -> None:
    work.column.index = work.spare_column.index = NONE
    _forget_best(work.best)
    clear_base(work.node, work.histogram)


@step
def search_one_column(work: Work, index: int) -> None:
    _forget_best(work.best)
    search_column(work, index)
    open_ranges(work)


@inlined
def swap_places(draw: ColumnDraw, a: int, b: int) -> None:
    first, second = draw.columns[a], draw.columns[b]
    draw.columns[a], draw.columns[b], draw.places[second], draw.places[first] = second, first, a, b


@step
def forget_draws(draw: ColumnDraw, n_constant: int) -> None:
    """Put the columns that may vary back in order, so that no other subtree affects this one's draws."""
    place = n_constant
    for index in range(len(draw.columns)):
        if draw.places[index] >= n_constant:
            draw.columns[place], draw.places[index], place = index, place, place + 1


@step
def _want_ranks(rank_status: Span, indices: Span, count: int) -> bool:
    """Mark those of these columns that have no ranks, and return whether there are any."""
    is_lacking = False
    for lane in range(count):
        if rank_status[indices[lane]] != RANKED:
            rank_status[indices[lane]], is_lacking = WANTED, True
    return is_lacking


@inlined
def _draw_columns(work: Work, drawn: int, count: int, next_column: int) -> int:
    """Move the next columns to the places from `drawn` on. Returns how far a draw in order has got."""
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


@inlined
def _way_to_search(settings: Settings, node: Node, is_sparse: bool) -> tuple[int, int]:
    """The way, and how many columns it takes at once."""
    if node.block_start != NONE:
        return PRESORTED, minimum(COLUMNS_AT_ONCE, settings.max_bins // node.size)
    if not suits_tiles(settings, node):
        return BY_COLUMN, SPARSE_AT_ONCE if is_sparse and not settings.gain_ratio else 1
    return (PAIR, 1) if node.size == 2 and not (node.constrained or settings.random_cuts) else (TILES, NARROW)


@inlined
def _search_together(
    presorted: Presorted | None,
    sparse_node: SparseNode | None,
    work: Work,
    way: int,
    indices: Span,
    count: int,
) -> tuple[int, int]:
    """Returns two sets of these columns, as bits: the constant ones, and those left to `search_column`."""
    if sparse_node is not None:
        absent = find_absent(sparse_node, work.table, indices, count)
        return absent, ~absent & low_bits(count)
    if presorted is not None and way == PRESORTED:
        return search_sorted(presorted, work, indices, count)
    if way == PAIR:
        return _search_pair(work, indices[0])
    return search_tile(work, indices, count) if way == TILES else (0, 1)


@inlined
def _search_pair(work: Work, index: int) -> tuple[int, int]:
    """Any cut between two rows is perfect. In a full regression tree, a third of the splits have two."""
    first, second = rank_at(work, index, 0), rank_at(work, index, 1)
    if first == second:
        return 1, 0
    if maximum(first, second) == work.table.columns[index].n_values or splits_by_levels(work, index):
        return 0, 1
    left_weight = node_weights(work.sample, work.node)[int(second < first)]
    offer(work, work.node.impurity, index, MISSING_LAST, minimum(first, second), float(left_weight))
    return 0, 0


@step
def search_node(work: Work, n_constant: int) -> int:
    """Find the best split. Returns how many columns are now known to be constant."""
    node, draw, settings, n_columns = work.node, work.draw, work.settings, len(work.table.columns)
    sort_columns(work.presorted, work, n_constant)
    way, most_at_once = _way_to_search(settings, node, work.sparse_node is not None)
    drawn, n_found, next_column = n_constant, 0, 0
    perfect = node.impurity - node.slack
    while work.best.gain < perfect and not work.stop[0]:
        tries_left = minimum(settings.max_columns - (drawn - n_constant - n_found), n_columns - drawn)
        if tries_left == 0:
            break
        count = minimum(tries_left, most_at_once)
        next_column = _draw_columns(work, drawn, count, next_column)
        if len(work.rank_status):
            node.lacks_ranks |= _want_ranks(work.rank_status, draw.columns[drawn:], count)
        if node.lacks_ranks:  # draw on, to want the rest at once
            drawn += count
            continue
        constant, others = _search_together(
            work.presorted, work.sparse_node, work, way, draw.columns[drawn:], count
        )
        for lane in range(count if constant | others else 0):
            index = draw.columns[drawn + lane]
            draw.constants[n_found] = index
            n_found += not search_column(work, index) if others >> lane & 1 else constant >> lane & 1 == 1
        if settings.gain_ratio:
            _note_ratio(work, drawn)
        drawn += count
    if node.lacks_ranks:
        work.histogram.n_ranges = 0
    elif settings.gain_ratio:
        _choose_by_ratio(work, n_constant, drawn)
    elif work.histogram.n_ranges:
        open_ranges(work)
    if work.best.gain >= perfect or node.lacks_ranks:
        # Undo the draws. How many there were depends on the buckets or the ranks, and the tree must not.
        for turn in range(drawn - 1, n_constant - 1, -1):
            swap_places(draw, turn, draw.picks[turn])
        return n_constant
    for found in range(n_found):
        swap_places(draw, n_constant + found, draw.places[draw.constants[found]])
    return n_constant + n_found


@step
def _note_ratio(work: Work, turn: int) -> None:
    """Each column enters with its own best cut, which is chosen by gain."""
    open_ranges(work)
    best, weight = work.best, work.node.totals[WEIGHT]
    left, right = best.left_weight, weight - best.left_weight
    by_branches = best.column != NONE and work.settings.multiway and splits_by_levels(work, best.column)
    split_info = (
        best.split_info if by_branches else left * np.log(weight / left) + right * np.log(weight / right)
    )
    work.draw.gains[turn] = best.gain
    work.draw.ratios[turn] = best.gain / split_info if split_info > 0 else 0.0
    _forget_best(best)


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
