"""The gain of a cut, from the sums on its left. A criterion knows nothing about trees.

A gain is the fall in impurity times the node's weight, and a sum of one term for each target.
Every term is convex in (left sum, left weight), which is what `bounds` relies on.
"""

from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.vectors import Vector, split_exponent, where
from bosco.engine.state import SQUARED

LOG_2 = 0.6931471805599453
_TINY = 1e-300


@inlined
def log(x: Vector) -> Vector:
    """The natural logarithm of positive lanes, by the series of atanh."""
    mantissa, exponent = split_exponent(x)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    z2 = z * z
    z4 = z2 * z2
    # Two chains of half the length keep more of the processor busy than one.
    even = 2 / 1 + z4 * (2 / 5 + z4 * (2 / 9 + z4 * (2 / 13 + z4 * (2 / 17))))
    odd = 2 / 3 + z4 * (2 / 7 + z4 * (2 / 11 + z4 * (2 / 15 + z4 * (2 / 19))))
    return exponent * LOG_2 + z * (even + z2 * odd)


@inlined
def relative_entropy(seen: Vector, expected: Vector) -> Vector:
    """seen * log(seen / expected), which is 0 where nothing was seen."""
    return where((seen > _TINY) & (expected > _TINY), seen * log(seen / expected), 0.0)


@step
def _log_gain(left_sum: Vector, left_weight: Vector, total: float, weight: float) -> Vector:
    mean = total / weight
    return relative_entropy(left_sum, left_weight * mean) + relative_entropy(
        total - left_sum, (weight - left_weight) * mean
    )


@inlined
def target_gain(criterion: int, left_sum: Vector, left_weight: Vector, total: float, weight: float) -> Vector:
    """One target's term. Entropy and Poisson deviance share theirs."""
    if criterion != SQUARED:
        return _log_gain(left_sum, left_weight, total, weight)
    excess = left_sum * weight - left_weight * total  # exact for whole weights
    spread = left_weight * (weight - left_weight) * weight
    return excess * excess * where(spread > _TINY, 1.0 / spread, 0.0)


@inlined
def branch_gain(
    criterion: int, branch_sum: Vector, branch_weight: Vector, total: float, weight: float
) -> Vector:
    """What one target adds to a multiway gain in one branch."""
    expected = branch_weight * (total / weight)
    if criterion != SQUARED:
        return relative_entropy(branch_sum, expected)
    return where(
        branch_weight > _TINY, (branch_sum - expected) * (branch_sum - expected) / branch_weight, 0.0
    )
