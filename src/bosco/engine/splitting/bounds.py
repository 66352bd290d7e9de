"""An upper bound on the gain of any cut inside a bucket, so that most buckets need not be opened.

Take a bucket's rows in any order, and follow (left weight, left sum of one target). The sum can
climb no further than the bucket's rising part, and no faster than the node's largest target lets
it; likewise downward. So the path stays within this hexagon, and a convex gain is highest at a corner:

            top_early ____ top_late
                     /    \\
              before <      > after
                     \\____/
         bottom_early      bottom_late

A class has no falling part, which leaves `before`, `top_early`, `after` and `bottom_late`.
"""

import numpy as np

from bosco.engine.criteria import target_gain
from bosco.engine.jit.bits import bit_length, lowest_bit
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.vectors import (
    NARROW,
    Vector,
    largest,
    mask_bits,
    maximum,
    minimum,
    narrow,
    narrow_from,
    where,
)
from bosco.engine.splitting.histogram import left_of, left_sum
from bosco.engine.splitting.scoring import is_large_enough
from bosco.engine.state import COUNT, FIRST_TARGET, WEIGHT, Histogram, Node, Settings, Work

MAX_RANGES = 8  # from one scan: each of them costs a pass over the node's ranks


@inlined
def _target_bound(
    settings: Settings, node: Node, histogram: Histogram, target: int, at: int, before: Vector, after: Vector
) -> Vector:
    divergence, statistic = settings.divergence, FIRST_TARGET + target
    whole, weight = node.totals[statistic], node.totals[WEIGHT]
    start, end = left_sum(node, histogram, target, at), left_sum(node, histogram, target, at + 1)
    rise = left_of(histogram, statistic, at + 1) - left_of(histogram, statistic, at)
    climb = rise if node.amounts is None else rise * node.rise[target]
    bound = maximum(
        maximum(
            target_gain(divergence, start, before, whole, weight),
            target_gain(divergence, end, after, whole, weight),
        ),
        maximum(
            target_gain(divergence, start + rise, before + climb, whole, weight),
            target_gain(divergence, end - rise, after - climb, whole, weight),
        ),
    )
    if node.amounts is not None and node.sums_signs_apart:
        drop = (start + rise - end) * node.fall[target]
        bound = maximum(bound, target_gain(divergence, start + rise, after - drop, whole, weight))
        bound = maximum(bound, target_gain(divergence, end - rise, before + drop, whole, weight))
    return bound


@inlined
def _bucket_bounds(work: Work, at: int, n_buckets: int) -> Vector:
    """Bucket b lies between the cuts after bins b and b + 1."""
    node = work.node
    before = left_of(work.histogram, WEIGHT, at)
    after = left_of(work.histogram, WEIGHT, at + 1)
    bounds, possible = narrow(0.0), narrow_from(at) < n_buckets
    for target in range(node.n_scored):
        bounds += _target_bound(work.settings, node, work.histogram, target, at, before, after)
    if node.constrained:
        possible &= is_large_enough(work, left_of(work.histogram, COUNT, at + 1), after)
        possible &= is_large_enough(
            work, node.totals[COUNT] - left_of(work.histogram, COUNT, at), node.totals[WEIGHT] - before
        )
    return where(possible, bounds, -np.inf)


@step
def note_open_buckets(work: Work, low: int, high: int, shift: int, n_buckets: int) -> None:
    """Note the runs of buckets that could beat or tie the best split so far."""
    node, histogram = work.node, work.histogram
    needed = maximum(work.best.gain - 2 * node.slack, -1.0)
    group = ((n_buckets - 1) // (MAX_RANGES * NARROW) + 1) * NARROW
    for start in range(0, n_buckets, group):
        first, last, highest = n_buckets, -1, narrow(-np.inf)
        for at in range(start, minimum(start + group, n_buckets), NARROW):
            bounds = _bucket_bounds(work, at, n_buckets)
            highest, opened = maximum(highest, bounds), mask_bits(bounds >= needed)
            if opened:
                first, last = minimum(first, at + lowest_bit(opened)), at + bit_length(opened) - 1
        if last < 0:
            continue
        rank_range = histogram.ranges[histogram.n_ranges]
        rank_range.bound = largest(highest)
        rank_range.column = work.column.index
        rank_range.ordering = work.column.ordering
        rank_range.low = low + (first << shift)
        rank_range.high = minimum(low + ((last + 1) << shift) - 1, high)
        for statistic in range(node.n_statistics):
            base = histogram.left[statistic * histogram.stride + first]
            histogram.rank_range_bases[histogram.n_ranges * node.n_statistics + statistic] = base
        histogram.n_ranges += 1
