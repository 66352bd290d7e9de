"""Scoring candidate cuts, eight at a time, and keeping the best split of the node."""

import numpy as np

from bosco.engine.constants import NONE, TIE
from bosco.engine.criteria import target_gain
from bosco.engine.jit.bits import lowest_bit
from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import (
    NARROW,
    Vector,
    largest,
    load_narrow,
    mask_bits,
    maximum,
    minimum,
    narrow,
    narrow_from,
    store,
    where,
)
from bosco.engine.splitting.histogram import left_of, left_sum
from bosco.engine.state import COUNT, FIRST_TARGET, WEIGHT, Best, Histogram, Node, Work


@inlined
def score_bins(work: Work, first: int, last: int) -> float:
    """Score the cut after each bin from first to last, and return the highest gain."""
    node, divergence, scores = work.node, work.settings.divergence, work.histogram.scores
    highest, weight = narrow(-np.inf), node.totals[WEIGHT]
    for at in range(0, last + 1, NARROW):
        left_weight, gain = left_of(work.histogram, WEIGHT, at), narrow(0.0)
        for target in range(node.n_scored):
            whole = node.totals[FIRST_TARGET + target]
            gain += target_gain(
                divergence, left_sum(node, work.histogram, target, at), left_weight, whole, weight
            )
        gain = where((narrow_from(at) >= first) & (narrow_from(at) <= last), gain, -np.inf)
        store(scores, at, gain)
        highest = maximum(highest, gain)
    return _apply_constraints(work, last) if node.constrained else largest(highest)


@step
def _apply_constraints(work: Work, last: int) -> float:
    node, scores, highest = work.node, work.histogram.scores, narrow(-np.inf)
    for at in range(0, last + 1, NARROW):
        left_value, right_value = side_values(node, work.histogram, at)
        left_weight = left_of(work.histogram, WEIGHT, at)
        allowed = is_allowed(work, left_of(work.histogram, COUNT, at), left_weight, left_value, right_value)
        for target in range(node.n_targets if work.settings.positive_targets else 0):
            whole, part = node.totals[FIRST_TARGET + target], left_sum(node, work.histogram, target, at)
            allowed &= minimum(part, whole - part) >= where(whole > 0, TIE * whole, 0.0)
        highest = maximum(highest, keep_allowed(scores, at, allowed))
    return largest(highest)


@inlined
def keep_allowed(scores: Span, at: int, allowed: Vector) -> Vector:
    """Give the other candidates from `at` the lowest score. Returns their new scores."""
    # Without the sum, LLVM stores only the lanes that change, which is slow on AVX2.
    gains = where(allowed, load_narrow(scores, at) + 0.0, -np.inf)
    store(scores, at, gains)
    return gains


@inlined
def side_values(node: Node, histogram: Histogram, at: int) -> tuple[Vector, Vector]:
    """The first target's mean on each side, in the units of the amounts."""
    totals, part, left_weight = node.totals, left_sum(node, histogram, 0, at), left_of(histogram, WEIGHT, at)
    return part / left_weight, (totals[FIRST_TARGET] - part) / (totals[WEIGHT] - left_weight)


@inlined
def is_large_enough(work: Work, count: Vector, weight: Vector) -> Vector:
    """Whether rows can form a leaf. Without a limit on rows they are not counted."""
    settings = work.settings
    least_weight = settings.min_leaf_share * work.sample.weight - TIE * work.node.totals[WEIGHT]
    return (weight >= least_weight) & (
        (count >= settings.min_leaf_rows) | (narrow(settings.min_leaf_rows) == 1)
    )


@inlined
def is_allowed(work: Work, left_count: Vector, left_weight: Vector, left: Vector, right: Vector) -> Vector:
    """The limits on leaves, and the monotonic constraint on the two sides' values."""
    node, monotonic_cst = work.node, work.settings.monotonic_cst
    allowed = is_large_enough(work, left_count, left_weight)
    allowed &= is_large_enough(work, node.totals[COUNT] - left_count, node.totals[WEIGHT] - left_weight)
    if len(monotonic_cst) and monotonic_cst[work.column.index] != 0:
        floor = (node.floor - node.centres[0]) / node.unit
        ceiling = (node.ceiling - node.centres[0]) / node.unit
        allowed &= (minimum(left, right) >= floor - TIE) & (maximum(left, right) <= ceiling + TIE)
        allowed &= (right - left) * monotonic_cst[work.column.index] >= -TIE
    return allowed


@inlined
def is_contender(node: Node, best: Best, gain: float) -> bool:
    """Whether a gain beats or ties the best so far."""
    return (gain >= best.gain - node.slack) & (gain > -np.inf)


@inlined
def first_tied(scores: Span, gain: float, slack: float) -> int:
    """The first place whose score ties with the highest, which is `gain`."""
    at = 0
    while mask_bits(load_narrow(scores, at) >= gain - slack) == 0:
        at += NARROW
    return at + lowest_bit(mask_bits(load_narrow(scores, at) >= gain - slack))


@inlined
def offer(work: Work, gain: float, index: int, ordering: int, cut: int, left_weight: float) -> bool:
    """Keep a split that passed `is_contender`, unless it ties with an earlier column, ordering or cut."""
    best = work.best
    if best.column != NONE and gain <= best.gain + work.node.slack:
        if index == best.column:
            earlier = ordering < best.ordering or (ordering == best.ordering and cut < best.cut)
        elif work.settings.shuffles:
            earlier = work.draw.places[index] < work.draw.places[best.column]
        else:
            earlier = index < best.column
        if not earlier:
            return False
    best.gain, best.column, best.ordering, best.cut = gain, index, ordering, cut
    best.left_weight, best.branches = left_weight, 2
    return True
