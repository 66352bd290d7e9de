"""The criteria: a record for each, and the formulas that the records name. A new one is added here alone.

A node's impurity is the mean *divergence* of its rows' targets from their centre, where a class is a target
of 0 or 1. A split's *gain* is the fall in impurity times the node's weight. It has a term for each target
and branch: the branch's weight, times the divergence of the branch's mean from the node's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bosco.engine.jit.compiling import inlined, step
from bosco.engine.jit.logarithm import LOG_2, log
from bosco.engine.jit.vectors import Vector, where

SQUARED_DISTANCE, RELATIVE_ENTROPY, ABSOLUTE_DISTANCE = range(3)  # the divergences
_LOG_ROUNDING = 4e-15
_TINY = 1e-300


@dataclass(frozen=True)
class Criterion:
    """All that the rest of Bosco knows about a criterion."""

    name: str  # for the parameter `criterion`, and in saved models
    classifies: bool
    divergence: int
    title: str  # of the impurity, in pictures and text
    # The impurity as `split_table` works it out: `lead` and a `term` for each class, or the mean of `term`.
    term: str
    lead: str = ""
    aliases: tuple[str, ...] = ()
    loss_title: str = ""  # of a regressor's cross-validated error
    unit: float = 1.0  # turns the divergence's units into the impurity's
    degree: int = 1  # multiplying y by c multiplies the divergence by c to this whole power
    rounding: float = 0.0  # in a gain, as a share of the node's totals, if it is a difference of such terms
    positive_targets: bool = False  # y may not be negative and is not centred, and no leaf's mean may be 0

    @property
    def uses_medians(self) -> bool:
        """Its gain is no function of sums, so it has a search of its own: `splitting.medians`."""
        return self.divergence == ABSOLUTE_DISTANCE


_ALL = [
    Criterion("gini", True, SQUARED_DISTANCE, "Gini", "{share}^2", lead="1 - "),
    Criterion(
        "entropy",
        True,
        RELATIVE_ENTROPY,
        "entropy",
        "{share} log2{share}",
        lead="-",
        aliases=("log_loss", "gain_ratio"),  # the gain ratio differs only in how it chooses among columns
        unit=1 / LOG_2,
        rounding=_LOG_ROUNDING,
    ),
    Criterion(
        "squared_error",
        False,
        SQUARED_DISTANCE,
        "squared error",
        "(y - {centre})^2",
        aliases=("friedman_mse",),
        loss_title="Mean squared error",
        degree=2,
    ),
    Criterion(
        "absolute_error",
        False,
        ABSOLUTE_DISTANCE,
        "absolute error",
        "|y - {centre}|",
        loss_title="Mean absolute error",
    ),
    Criterion(
        "poisson",
        False,
        RELATIVE_ENTROPY,
        "deviance",
        "y log(y / {centre})",
        loss_title="Mean Poisson deviance",
        rounding=_LOG_ROUNDING,
        positive_targets=True,
    ),
]
CRITERIA = {name: criterion for criterion in _ALL for name in (criterion.name, *criterion.aliases)}


def criterion_names(classifies: bool) -> set[str]:
    return {name for name, criterion in CRITERIA.items() if criterion.classifies == classifies}


# Each divergence is written twice: for numbers, and for the vectors of the split search.


@inlined
def diverge(divergence: int, value: Any, centre: Any) -> Any:
    """How far a value is from a centre. It runs in kernels on numbers, and in Python on arrays too."""
    if divergence == SQUARED_DISTANCE:
        return (value - centre) * (value - centre)
    if divergence == RELATIVE_ENTROPY:  # without its term `centre - value`, which sums to 0 over a node
        return value * np.log((value + (value == 0)) / (centre + (value == 0)))  # 0 log 0 is 0
    if divergence == ABSOLUTE_DISTANCE:
        return abs(value - centre)
    return value * np.nan


@inlined
def branch_gain(divergence: int, branch_sum: Vector, branch_weight: Vector, mean: float) -> Vector:
    """The branch's weight times the divergence of its mean from the node's, or 0 if it has no weight.

    It must be convex in (sum, weight), which `splitting.bounds` relies on. That also calls it with a sum
    of 0, where it may be infinite but not NaN.
    """
    expected = branch_weight * mean
    if divergence == SQUARED_DISTANCE:
        excess = branch_sum - expected
        return where(branch_weight > _TINY, excess * excess / branch_weight, 0.0)
    if divergence == RELATIVE_ENTROPY:
        return relative_entropy(branch_sum, expected)
    return branch_sum * np.nan


# The rest follows from those two.


@inlined
def relative_entropy(seen: Vector, expected: Vector) -> Vector:
    """seen * log(seen / expected), or 0 where either is 0."""
    return where((seen > _TINY) & (expected > _TINY), seen * log(seen / expected), 0.0)


@inlined
def row_loss(divergence: int, value: float, predicted: float) -> float:
    """A held-out row's error. For relative entropy it is the Poisson deviance, as statistics defines it."""
    loss = diverge(divergence, value, predicted)
    return 2 * (predicted - value + loss) if divergence == RELATIVE_ENTROPY else loss


@inlined
def class_impurity(divergence: int, part: Any, weight: Any) -> Any:
    """What a class with this part of the weight adds to impurity times weight. It runs as `diverge` does."""
    if divergence == SQUARED_DISTANCE:
        return part * ((weight - part) / weight)
    share = part / weight + (part == 0)
    return part * diverge(divergence, 1.0, share) + (weight - part) * (part > 0) * diverge(
        divergence, 0.0, share
    )


@step
def _two_branch_gain(
    divergence: int, left_sum: Vector, left_weight: Vector, total: float, weight: float
) -> Vector:
    mean = total / weight
    left = branch_gain(divergence, left_sum, left_weight, mean)
    return left + branch_gain(divergence, total - left_sum, weight - left_weight, mean)


@inlined
def target_gain(
    divergence: int, left_sum: Vector, left_weight: Vector, total: float, weight: float
) -> Vector:
    """One target's terms in a split in two. The usual divergence has a shorter form, with one division."""
    if divergence != SQUARED_DISTANCE:
        return _two_branch_gain(divergence, left_sum, left_weight, total, weight)
    excess = left_sum * weight - left_weight * total  # exact for whole weights
    spread = left_weight * (weight - left_weight) * weight
    return excess * excess * where(spread > _TINY, 1.0 / spread, 0.0)
