"""The search for a node's best split: which columns are tried, and which of them wins."""

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.jit.bits import random_below
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.vectors import NARROW, minimum
from bosco.engine.splitting.column_search import open_ranges, search_column
from bosco.engine.splitting.loading import splits_by_levels
from bosco.engine.splitting.scanning import clear_base
from bosco.engine.splitting.tiles import search_tile, suits_tiles
from bosco.engine.state import WEIGHT, Best, ColumnDraw, Work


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


@step
def search_node(work: Work, n_constant: int) -> int:
    """Find the best split. Returns how many columns are now known to be constant."""
    node, draw, settings, n_columns = work.node, work.draw, work.settings, len(work.table.columns)
    drawn, n_found, next_column, by_tiles = n_constant, 0, 0, suits_tiles(settings, node)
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
            n_found += not search_column(work, index) if others >> lane & 1 else constant >> lane & 1 == 1
        if settings.gain_ratio:
            _note_ratio(work, drawn)
        drawn += count
    if settings.gain_ratio:
        _choose_by_ratio(work, n_constant, drawn)
    elif work.histogram.n_ranges:
        open_ranges(work)
    if work.best.gain >= perfect:
        # Undo the draws. How many came before a perfect cut depends on the buckets, and the tree must not.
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
