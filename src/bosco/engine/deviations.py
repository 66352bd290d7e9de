"""Absolute error for every prefix of some rows, for tables of splits. `medians` serves growth."""

from bosco.engine.bits import bit_length
from bosco.engine.compiling import kernel
from bosco.engine.memory import Span


@kernel
def running_deviations(places: Span, weights: Span, targets: Span, tree: Span, costs: Span) -> None:
    """costs[k] becomes the weighted distance of the first k + 1 rows from their median.

    `weights` and `targets` are sorted by target, and `places` gives the rows as positions in them.
    `tree` is 2 * len(targets) + 2 zeros: a Fenwick tree of the weights and sums so far.
    """
    size, weight, amount = len(targets), 0.0, 0.0
    for turn in range(len(places)):
        place = places[turn]
        weight, amount, at = weight + weights[place], amount + weights[place] * targets[place], place + 1
        while at <= size:
            tree[2 * at] += weights[place]
            tree[2 * at + 1] += weights[place] * targets[place]
            at += at & -at
        median, lighter, lower, stride = 0, 0.0, 0.0, 1 << bit_length(size)
        while stride:
            ahead = median + stride
            if ahead < size and lighter + tree[2 * ahead] < weight / 2:
                median, lighter, lower = ahead, lighter + tree[2 * ahead], lower + tree[2 * ahead + 1]
            stride >>= 1
        costs[turn] = amount - 2 * lower + targets[median] * (2 * lighter - weight)
