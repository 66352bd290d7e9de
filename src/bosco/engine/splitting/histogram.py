"""From rows to the sums on the left of every candidate cut.

Each row falls in a *bin*, and the candidates are the cuts between bins. A bin is one rank, a
*bucket* of neighbouring ranks, or, among few rows, the number of rows with a lower rank.
"""

from bosco.engine.constants import BEYOND
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.packing import append
from bosco.engine.jit.vectors import (
    NARROW,
    WIDE,
    Vector,
    as_floats,
    largest,
    load,
    load_narrow,
    mask_bits,
    maximum,
    minimum,
    narrow,
    repeat_last,
    running_total,
    smallest,
    store,
    total,
    where,
    wide,
    zero_of,
)
from bosco.engine.splitting.summary import node_weights
from bosco.engine.state import COUNT, FIRST_TARGET, WEIGHT, Histogram, Node, Sample, Settings, Work


@step
def choose_rows(work: Work, low: int, high: int) -> tuple[int, int, int]:
    """Copy out the rows with ranks from low to high. Returns their number and their own range."""
    column, histogram = work.column, work.histogram
    ranks, places = column.ranks, column.places if column.count < work.node.size else histogram.every_place
    chosen_ranks, chosen_places, count = histogram.chosen_ranks, histogram.chosen_places, 0
    for at in range(0, column.count, WIDE):
        seen = load(ranks, at)
        inside = mask_bits((seen >= low) & (seen <= high))
        append(chosen_places, count, load(places, at), inside)
        count = append(chosen_ranks, count, seen, inside)
    store(chosen_ranks, count, wide(BEYOND))
    lowest, highest = wide(BEYOND), wide(0)
    for at in range(0, count, WIDE):
        seen = load(chosen_ranks, at)
        lowest, highest = minimum(lowest, seen), maximum(highest, where(seen < BEYOND, seen, 0))
    return count, smallest(lowest), largest(highest)


@inlined
def compare_pairs(ranks: Span, count: int, bins: Span) -> int:
    """For each row, count the rows below it: no sort and no branch. Returns the highest count."""
    highest = wide(0)
    for at in range(0, count, WIDE):
        seen, below = load(ranks, at), wide(0)
        for i in range(count):
            below += where(seen > ranks[i], 1, 0)
        store(bins, at, below)
        highest = maximum(highest, where(seen < BEYOND, below, 0))
    return largest(highest)


@inlined
def _add_amounts(
    sums: Span, statistics: Span, amounts: Span, keys: Span, places: Span, count: int, low: int, shift: int
) -> None:
    if len(places):
        for i in range(count):
            sums[statistics[places[i]] + ((keys[i] - low) >> shift)] += amounts[places[i]]
    else:
        for i in range(count):
            sums[statistics[i] + ((keys[i] - low) >> shift)] += amounts[i]


@inlined
def _add_with_weights(work: Work, keys: Span, places: Span, count: int, low: int, shift: int) -> None:
    """Add the first output's amounts and the weights in one pass, so that their waits for memory overlap."""
    sums = work.histogram.sums[1:]
    statistics = work.node.statistics
    amounts = _amounts(work.node.amounts, work.sample, work.node, 0)
    weight_sums, weights = sums[WEIGHT * work.histogram.stride :], node_weights(work.sample, work.node)
    for i in range(count if len(places) else 0):
        sums[statistics[places[i]] + ((keys[i] - low) >> shift)] += amounts[places[i]]
        weight_sums[(keys[i] - low) >> shift] += weights[places[i]]
    for i in range(0 if len(places) else count):
        bin, statistic, amount, weight = (keys[i] - low) >> shift, statistics[i], amounts[i], weights[i]
        sums[statistic + bin] += amount
        weight_sums[bin] += weight


@inlined
def _amounts(amounts: Span | None, sample: Sample, node: Node, output: int) -> Span:
    if amounts is None:
        return node_weights(sample, node)
    return amounts[output * sample.half :]


@inlined
def accumulate(work: Work, keys: Span, places: Span, count: int, low: int, shift: int, last: int) -> None:
    """Fill `left` up to bin `last`. Key k is in bin 1 + ((k - low) >> shift).

    With no `places`, the keys are those of all the node's rows, in order.
    """
    node, histogram, settings = work.node, work.histogram, work.settings
    sums, stride = histogram.sums[1:], histogram.stride
    # The classes of a lone output add up to the weight, so that need not be summed.
    weighs_classes = node.amounts is None and settings.n_outputs == 1
    if not weighs_classes:
        _add_with_weights(work, keys, places, count, low, shift)
    for output in range(1 - weighs_classes, settings.n_outputs):
        statistics = node.statistics[output * work.sample.half :]
        _add_amounts(
            sums,
            statistics,
            _amounts(node.amounts, work.sample, node, output),
            keys,
            places,
            count,
            low,
            shift,
        )
    if settings.min_leaf_rows > 1:
        _add_amounts(sums[COUNT * stride :], histogram.zeros, histogram.ones, keys, places, count, low, shift)
        _run_totals(histogram, COUNT, last)
    for statistic in range(WEIGHT + weighs_classes, node.n_statistics):
        _run_totals(histogram, statistic, last)
    left = histogram.left
    for at in range(0, last + 1 if weighs_classes else 0, NARROW):
        weight = load_narrow(left, FIRST_TARGET * stride + at)
        for statistic in range(FIRST_TARGET + 1, node.n_statistics):
            weight += load_narrow(left, statistic * stride + at)
        store(left, WEIGHT * stride + at, weight)


@inlined
def _run_totals(histogram: Histogram, statistic: int, last: int) -> None:
    sums = histogram.sums[statistic * histogram.stride :]
    left = histogram.left[statistic * histogram.stride :]
    carried = narrow(histogram.base[statistic])
    for at in range(0, last + 1, NARROW):
        running = as_floats(running_total(load_narrow(sums, at)))
        store(sums, at, narrow(zero_of(sums)))
        store(left, at, carried + running)
        carried += repeat_last(running)


@inlined
def sum_up_to(work: Work, cut: int) -> None:
    """Put into bin 0 the rows with ranks up to `cut`. Two sides need no histogram."""
    node, ranks, left, stride = work.node, work.column.ranks, work.histogram.left, work.histogram.stride
    weights, amounts = node_weights(work.sample, node), _amounts(node.amounts, work.sample, node, 0)
    for target in range(node.n_scored):
        statistic = FIRST_TARGET + target
        count = wide(0)
        weight = wide(zero_of(weights))
        sums = wide(zero_of(weights))
        for at in range(0, node.size, WIDE):
            goes_left = load(ranks, at) <= cut
            counts_here = (
                goes_left
                if node.amounts is not None
                else goes_left & (load(node.statistics, at) == statistic * stride)
            )
            count += where(goes_left, 1, 0)
            weight += where(goes_left, load(weights, at), 0)
            sums += where(counts_here, load(amounts, at), 0)
        store(left, COUNT * stride, narrow(float(total(count))))
        store(left, WEIGHT * stride, narrow(float(total(weight))))
        store(left, statistic * stride, narrow(float(total(sums))))


@step
def count_back_from_totals(settings: Settings, node: Node, histogram: Histogram, last: int) -> None:
    """The scanned rows are the node's highest, so bin 0 holds all the others."""
    for statistic in range(COUNT if settings.min_leaf_rows > 1 else WEIGHT, node.n_statistics):
        left = histogram.left[statistic * histogram.stride :]
        others = node.totals[statistic] - left[last]
        if node.sums_signs_apart and FIRST_TARGET <= statistic < FIRST_TARGET + node.n_targets:
            others -= node.totals[statistic + node.n_targets]  # a target's total includes both signs
        for at in range(0, last + 1, NARROW):
            store(left, at, load_narrow(left, at) + others)


@inlined
def left_of(histogram: Histogram, statistic: int, at: int) -> Vector:
    return load_narrow(histogram.left, statistic * histogram.stride + at)


@inlined
def left_sum(node: Node, histogram: Histogram, target: int, at: int) -> Vector:
    sums = left_of(histogram, FIRST_TARGET + target, at)
    if node.amounts is not None and node.sums_signs_apart:
        return sums + left_of(histogram, FIRST_TARGET + node.n_targets + target, at)
    return sums
