"""A single tree's splits of a category: subsets of its levels, or one branch for each.

Missing counts as a level. With few levels every subset is tried, and an ordering is a subset's bits.
With more, an ordering is a target: the levels are ordered by its mean, and cut as a number would be.
That finds the best subset for two classes or one output, where no limit on leaves binds.
"""

import numpy as np

from bosco.engine.constants import NONE, TIE
from bosco.engine.criteria import branch_gain, relative_entropy
from bosco.engine.jit.bits import bit_length
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import NARROW, mask_bits, minimum, narrow, narrow_from, total, where
from bosco.engine.sorting import sort_entries
from bosco.engine.splitting.columns import translate
from bosco.engine.splitting.histogram import accumulate, choose_rows, left_of, left_sum
from bosco.engine.splitting.scanning import offer_bin
from bosco.engine.splitting.scoring import first_tied, is_contender, is_large_enough, score_bins
from bosco.engine.splitting.summary import node_weights
from bosco.engine.state import COUNT, FIRST_TARGET, WEIGHT, Levels, Work

EXHAUSTIVE_LIMIT = 10  # levels
SUBSET_BINS = 1 << (EXHAUSTIVE_LIMIT - 1)  # the last level stays on the right
INDEX_BITS, MEAN_BITS = 28, 34


@step
def number_levels(levels: Levels, work: Work) -> None:
    """Replace the loaded codes by 0, 1, 2, ... in the same order, and weigh each level."""
    column, size, count = work.column, work.node.size, 0
    for i in range(size):
        code = column.ranks[i]
        if levels.index_of[code] == NONE:
            levels.index_of[code], levels.entries[count] = 0, code
            count += 1
    sort_entries(levels.entries, count, 0, bit_length(column.high), levels.spare)
    for index in range(count):
        levels.codes[index], levels.weights[index] = levels.entries[index], 0.0
        levels.index_of[levels.codes[index]] = index
    translate(column, size, levels.index_of)
    for index in range(count):
        levels.index_of[levels.codes[index]] = NONE
    weights = node_weights(work.sample, work.node)
    for i in range(size):
        levels.weights[column.ranks[i]] += weights[i]
    levels.count = count


@step
def arrange_levels(levels: Levels, work: Work, ordering: int) -> None:
    """Turn numbered levels into the ranks of an ordering. A multiway ordering sends one level left."""
    if work.settings.multiway:
        for index in range(levels.count):
            levels.positions[index] = index != ordering
    elif levels.count <= EXHAUSTIVE_LIMIT:
        for index in range(levels.count):
            levels.positions[index] = 1 - (ordering >> index & 1)
    else:
        _order_by_mean(levels, work, ordering)
    translate(work.column, work.node.size, levels.positions)
    work.column.ordering = ordering


@inlined
def _order_by_mean(levels: Levels, work: Work, target: int) -> None:
    node, offset = work.node, (FIRST_TARGET + target) * work.histogram.stride
    for index in range(levels.count):
        levels.sums[index] = 0.0
    _add_target(node.amounts, levels, work, target, offset)
    for index in range(levels.count):
        mean = levels.sums[index] / levels.weights[index]  # from -1 to 1
        levels.entries[index] = int((mean + 1.5) * 2.0 ** (MEAN_BITS - 2) + 0.3) << INDEX_BITS | index
    sort_entries(levels.entries, levels.count, INDEX_BITS, MEAN_BITS, levels.spare)
    for position in range(levels.count):
        levels.positions[levels.entries[position] & ((1 << INDEX_BITS) - 1)] = position


@inlined
def _add_target(amounts: Span | None, levels: Levels, work: Work, target: int, offset: int) -> None:
    ranks, half = work.column.ranks, work.sample.half
    if amounts is None:
        weights = node_weights(work.sample, work.node)
        for output in range(work.settings.n_outputs):
            for i in range(work.node.size):
                levels.sums[ranks[i]] += weights[i] * (work.node.statistics[output * half + i] == offset)
    else:
        for i in range(work.node.size):
            levels.sums[ranks[i]] += amounts[target * half + i]


@step
def _sum_levels(work: Work, first: int, count: int) -> None:
    """Running totals over some of the numbered levels, from bin 1."""
    n_rows, _, _ = choose_rows(work, first, first + count - 1)
    accumulate(work, work.histogram.chosen_ranks, work.histogram.chosen_places, n_rows, first, 0, count)


@step
def try_every_subset(levels: Levels, work: Work) -> None:
    """Bin s stands for the subset with the bits of s. Each level doubles the subsets so far."""
    histogram, n_free = work.histogram, levels.count - 1
    _sum_levels(work, 0, n_free)
    for statistic in range(work.node.n_statistics):
        left = histogram.left[statistic * histogram.stride :]
        for index in range(n_free):
            levels.sums[index] = left[index + 1] - left[index]
        for index in range(n_free):
            for subset in range(1 << index):
                left[(1 << index) + subset] = left[subset] + levels.sums[index]
    gain = score_bins(work, 1, (1 << n_free) - 1)
    if is_contender(work.node, work.best, gain):
        subset = first_tied(histogram.scores, gain, work.node.slack)
        offer_bin(work, gain, subset, 0, subset)


@step
def multiway_gain(levels: Levels, work: Work) -> tuple[float, float]:
    """The gain of a branch for each level, or -inf if a branch is too small; and its split info."""
    node, divergence, gains, split_info = work.node, work.settings.divergence, narrow(0.0), narrow(0.0)
    weight = node.totals[WEIGHT]
    for first in range(0, levels.count, SUBSET_BINS):
        count = minimum(levels.count - first, SUBSET_BINS)
        _sum_levels(work, first, count)
        for at in range(0, count, NARROW):
            real = narrow_from(at) < count
            weights = where(
                real, left_of(work.histogram, WEIGHT, at + 1) - left_of(work.histogram, WEIGHT, at), 0.0
            )
            allowed = is_large_enough(
                work, left_of(work.histogram, COUNT, at + 1) - left_of(work.histogram, COUNT, at), weights
            )
            for target in range(node.n_scored if work.medians is None else 0):  # medians score it later
                whole = node.totals[FIRST_TARGET + target]
                sums = left_sum(node, work.histogram, target, at + 1) - left_sum(
                    node, work.histogram, target, at
                )
                gains += branch_gain(divergence, sums, weights, whole / weight)
                if work.settings.positive_targets:
                    allowed &= sums >= TIE * whole
            if mask_bits(real) & ~mask_bits(allowed):
                return -np.inf, 0.0
            split_info -= relative_entropy(weights, narrow(weight))
    return total(gains), total(split_info)


@inlined
def first_branch(levels: Levels, missing: int) -> int:
    """The level to send left next. The last branch takes unseen levels: it is missing, or the heaviest."""
    if levels.codes[levels.count - 1] == missing:
        return 0
    for index in range(1, levels.count):
        if levels.weights[index] >= levels.weights[0] * (1 - TIE):
            return 0
    return 1
