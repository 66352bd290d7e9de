"""The distance from their median of each prefix of some rows.

The rows so far are a linked list in the order of their targets. A row that joins moves the median
by about one link. To know where each will join with no search, all the rows are first linked, and
then unlinked from last to first: each keeps the neighbours that it will have.
"""

from bosco.engine.constants import TIE
from bosco.engine.jit.compiling import inlined, kernel, step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import where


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


@step
def follow_median(
    places: Span,
    ranks: Span,
    count: int,
    weights: Span,
    targets: Span,
    links: Span,
    costs: Span,
    medians: Span,
) -> None:
    """costs[k] becomes the weighted distance of the first k + 1 rows from their median, which is medians[k].

    `weights` and `targets` are sorted by target, and `places` gives the rows as positions in them.
    A prefix that ends between equal `ranks` is passed over. `medians` may be empty.
    """
    before, after = links, links[count + 2 :]
    _unlink_all(places, count, before, after)
    at, weight, amount, weight_below, amount_below = places[0], 0.0, 0.0, 0.0, 0.0
    for turn in range(count):
        place = places[turn]
        after[before[place + 1] + 1] = before[after[place + 1] + 1] = place
        row_weight, row_amount = weights[place], weights[place] * targets[place]
        weight, amount = weight + row_weight, amount + row_amount
        weight_below += where(place < at, row_weight, 0.0)
        amount_below += where(place < at, row_amount, 0.0)
        if turn + 1 < count and ranks[turn] == ranks[turn + 1]:
            continue
        while weight_below >= weight * (0.5 - TIE) and before[at + 1] >= 0:
            at = before[at + 1]
            weight_below, amount_below = weight_below - weights[at], amount_below - weights[at] * targets[at]
        while weight_below + weights[at] < weight * (0.5 - TIE) and after[at + 1] < count:
            weight_below, amount_below = weight_below + weights[at], amount_below + weights[at] * targets[at]
            at = after[at + 1]
        costs[turn] = amount - 2 * amount_below + targets[at] * (2 * weight_below - weight)
        if len(medians):
            upper, reached = at, weight_below + weights[at]
            while reached < weight * (0.5 + TIE) and after[upper + 1] < count:
                upper = after[upper + 1]
                reached += weights[upper]
            medians[turn] = (targets[at] + targets[upper]) / 2


@kernel
def running_deviations(places: Span, weights: Span, targets: Span, links: Span, costs: Span) -> None:
    follow_median(places, places, len(places), weights, targets, links, costs, costs[len(costs) :])
