"""The search of one loaded column for its best cut.

1. Put the rows in bins: by comparing pairs if they are few, one bin for each rank if the ranks
   are few, and otherwise in buckets.
2. Score the cuts between bins.
3. If the bins are buckets, set aside those that may hide a better cut. They are opened later,
   when other columns have raised the bar, by scanning their rows in the same way.
"""

from bosco.engine.jit.bits import bit_length
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import WIDE, largest, load, maximum, minimum, narrow_from, total, where, wide
from bosco.engine.splitting.bounds import note_open_buckets
from bosco.engine.splitting.histogram import (
    accumulate,
    choose_rows,
    compare_pairs,
    count_back_from_totals,
    sum_up_to,
)
from bosco.engine.splitting.scoring import first_tied, is_contender, offer, score_bins, side_values
from bosco.engine.state import WEIGHT, Histogram, Node, Settings, Work

# Which of the node's rows a scan has.
ALL, BETWEEN, LOWEST, HIGHEST = range(4)

MIN_BUCKET_BITS = 5


@inlined
def _bucket_shift(settings: Settings, count: int, span: int) -> int:
    """How many low bits of a rank to drop.

    A bound is loose by about one bucket's rows, against sums that wander by the root of the
    node's rows. So the number of buckets grows as that root.
    """
    bits = minimum(maximum((bit_length(count) + 3) >> 1, MIN_BUCKET_BITS), bit_length(settings.max_bins) - 1)
    if span < minimum(settings.max_bins, maximum(4 << bits, count >> 1)):
        return 0
    return bit_length(span) - bits


@step
def scan(work: Work, part: int, count: int, low: int, high: int) -> None:
    """Offer the best cut between bins, for the whole column or for its chosen rows."""
    column, histogram = work.column, work.histogram
    ranks = column.ranks if part == ALL else histogram.chosen_ranks
    places = histogram.chosen_places[len(histogram.chosen_places) if part == ALL else 0 :]
    by_pairs = count <= work.settings.pair_limit and high - low > count + (count * count >> 5)
    if by_pairs:
        keys, lowest, shift, last = histogram.bins, 0, 0, compare_pairs(ranks, count, histogram.bins) + 1
    else:
        shift = 0 if count <= work.settings.pair_limit else _bucket_shift(work.settings, count, high - low)
        keys, lowest, last = ranks, low, ((high - low) >> shift) + 1
    accumulate(work, keys, places, count, lowest, shift, last)
    if part == HIGHEST:
        count_back_from_totals(work.settings, work.node, histogram, last)
    gain = score_bins(work, int(part != HIGHEST), last - (part != LOWEST))
    if is_contender(work.node, work.best, gain):
        bin = first_tied(histogram.scores, gain, work.node.slack)
        cut = (
            _highest_in(ranks, keys, count, bin, low) if by_pairs else minimum(low + (bin << shift) - 1, high)
        )
        offer_bin(work, gain, column.ordering, cut, bin)
    if shift > 0:
        note_open_buckets(work, low, high, shift, last)


@inlined
def _highest_in(ranks: Span, bins: Span, count: int, n_bins: int, low: int) -> int:
    highest = wide(low - 1)
    for at in range(0, count, WIDE):
        highest = maximum(highest, where(load(bins, at) < n_bins, load(ranks, at), -1))
    return largest(highest)


@inlined
def offer_bin(work: Work, gain: float, ordering: int, cut: int, bin: int) -> None:
    left_weight = work.histogram.left[WEIGHT * work.histogram.stride + bin]
    if offer(work, gain, work.column.index, ordering, cut, left_weight) and len(work.settings.monotonic_cst):
        left, right = side_values(work.node, work.histogram, bin)
        work.best.middle = total(where(narrow_from(0) == 0, (left + right) / 2, 0.0))


@step
def try_one_cut(work: Work, cut: int) -> None:
    """Offer this cut of a dense column, for one output."""
    sum_up_to(work, cut)
    gain = score_bins(work, 0, 0)
    if is_contender(work.node, work.best, gain):
        offer_bin(work, gain, work.column.ordering, cut, 0)


@inlined
def clear_base(node: Node, histogram: Histogram) -> None:
    for statistic in range(node.n_statistics):
        histogram.base[statistic] = 0.0


@inlined
def scan_column(work: Work) -> None:
    """Rows with the column's common value are never visited: their sums follow by subtraction."""
    column, size = work.column, work.node.size
    if column.count == size and (
        size <= work.settings.pair_limit or not column.low <= column.common <= column.high
    ):
        scan(work, ALL, size, column.low, column.high)
        return
    if column.low < column.common:
        count, low, high = choose_rows(work, column.low, column.common - 1)
        scan(work, LOWEST, count, low, high)
    if column.high > column.common:
        count, low, high = choose_rows(work, column.common + 1, column.high)
        scan(work, HIGHEST, count, low, high)
