"""The distance from their median of each prefix of some rows.

The rows so far are a linked list in the order of their targets. A row that joins moves the median
by about one link. To know where each will join with no search, all the rows are first linked, and
then unlinked from last to first: each keeps the neighbours that it will have.

A heavy row can move the median past many light ones, and the next may move it back. After a long walk, the
median is found in a Fenwick tree of the rows' sums instead, so the time is n log n for any weights.
"""

from bosco.engine.constants import TIE
from bosco.engine.jit.bits import bit_length
from bosco.engine.jit.compiling import inlined, kernel, step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import minimum, where

LONGEST_WALK = 32  # links
ROWS, WEIGHT, AMOUNT = range(3)  # the sums in the Fenwick tree


def links_size(count: int) -> int:
    return 2 * (count + 2)


@inlined
def _unlink_all(places: Span, count: int, before: Span, after: Span) -> None:
    """The links of place p are at p + 1, since -1 and `count` stand for the two ends."""
    for place in range(count):
        before[place + 1], after[place + 1] = place - 1, place + 1
    for turn in range(count - 1, -1, -1):
        lower, higher = before[places[turn] + 1], after[places[turn] + 1]
        after[lower + 1], before[higher + 1] = higher, lower


def fenwick_size(count: int) -> int:
    return 3 * (count + 1)


@step
def _add_to_fenwick(
    fenwick: Span, places: Span, first: int, end: int, count: int, weights: Span, targets: Span
) -> int:
    """Add the rows of some turns, and return `end`. An entry has the sums over a range of places."""
    for i in range(3 * (count + 1) if first == 0 else 0):
        fenwick[i] = 0.0
    for turn in range(first, end):
        place, at = places[turn], places[turn] + 1
        while at <= count:
            fenwick[3 * at + ROWS] += 1
            fenwick[3 * at + WEIGHT] += weights[place]
            fenwick[3 * at + AMOUNT] += weights[place] * targets[place]
            at += at & -at
    return end


@step
def _descend(fenwick: Span, count: int, statistic: int, needed: float) -> tuple[int, float, float, float]:
    """The first place at which a sum reaches what is needed, and the three sums below it."""
    at, n_rows, weight, amount, width = 0, 0.0, 0.0, 0.0, 1 << bit_length(count)
    while width > 1:
        width >>= 1
        entry = fenwick[3 * minimum(at + width, count) :]
        if at + width < count and (n_rows if statistic == ROWS else weight) + entry[statistic] < needed:
            at, n_rows = at + width, n_rows + entry[ROWS]
            weight, amount = weight + entry[WEIGHT], amount + entry[AMOUNT]
    return at, n_rows, weight, amount


@inlined
def _find_in_fenwick(
    fenwick: Span, count: int, n_rows: int, weight: float
) -> tuple[int, float, float, float]:
    """Counting rows is exact, so the second descent ends on one that has joined, whatever the rounding."""
    _, n_below, _, _ = _descend(fenwick, count, WEIGHT, weight)
    return _descend(fenwick, count, ROWS, minimum(n_below + 1, float(n_rows)))


@step
def follow_median(
    places: Span,
    ranks: Span,
    count: int,
    weights: Span,
    targets: Span,
    links: Span,
    fenwick: Span,
    costs: Span,
    medians: Span,
) -> None:
    """costs[k] becomes the weighted distance of the first k + 1 rows from their median, which is medians[k].

    `weights` and `targets` are sorted by target, and `places` gives the rows as positions in them.
    A prefix that ends between equal `ranks` is passed over. `medians` may be empty. `fenwick` is scratch.
    """
    before, after = links, links[count + 2 :]
    _unlink_all(places, count, before, after)
    at, weight, amount, weight_below, amount_below = places[0], 0.0, 0.0, 0.0, 0.0
    n_in_fenwick = 0
    for turn in range(count):
        place = places[turn]
        after[before[place + 1] + 1] = before[after[place + 1] + 1] = place
        row_weight, row_amount = weights[place], weights[place] * targets[place]
        weight, amount = weight + row_weight, amount + row_amount
        weight_below += where(place < at, row_weight, 0.0)
        amount_below += where(place < at, row_amount, 0.0)
        if turn + 1 < count and ranks[turn] == ranks[turn + 1]:
            continue
        half, n_steps = weight * (0.5 - TIE), 0
        while weight_below >= half and before[at + 1] >= 0 and n_steps < LONGEST_WALK:
            at, n_steps = before[at + 1], n_steps + 1
            weight_below, amount_below = weight_below - weights[at], amount_below - weights[at] * targets[at]
        while weight_below + weights[at] < half and after[at + 1] < count and n_steps < LONGEST_WALK:
            weight_below, amount_below = weight_below + weights[at], amount_below + weights[at] * targets[at]
            at, n_steps = after[at + 1], n_steps + 1
        if n_steps == LONGEST_WALK:
            n_in_fenwick = _add_to_fenwick(fenwick, places, n_in_fenwick, turn + 1, count, weights, targets)
            at, _, weight_below, amount_below = _find_in_fenwick(fenwick, count, turn + 1, half)
        costs[turn] = amount - 2 * amount_below + targets[at] * (2 * weight_below - weight)
        if len(medians):
            upper = at
            if weight_below + weights[at] < weight * (0.5 + TIE):  # the median lies between two rows
                n_in_fenwick = _add_to_fenwick(
                    fenwick, places, n_in_fenwick, turn + 1, count, weights, targets
                )
                upper, _, _, _ = _find_in_fenwick(fenwick, count, turn + 1, weight * (0.5 + TIE))
            medians[turn] = (targets[at] + targets[upper]) / 2


@kernel
def running_deviations(
    places: Span, weights: Span, targets: Span, links: Span, fenwick: Span, costs: Span
) -> None:
    follow_median(places, places, len(places), weights, targets, links, fenwick, costs, costs[len(costs) :])
