"""The layout of a grown tree, which growth writes and everything else reads.

Siblings lie side by side, after their parent. A row goes from a node to `left`, or to `left + 1`
if its value is above `threshold`. A leaf is its own `left` and has a NaN threshold, so a row that
has arrived stays, with no branch. That NaN's spare bits hold the leaf's number and, if all its
rows are of one class, that class. Only the other leaves need a list of their classes and shares.
"""

import numpy as np

from bosco.engine.jit.bits import bits_of, float_of
from bosco.engine.jit.compiling import inlined, kernel
from bosco.engine.jit.memory import Element, Span

NODE = np.dtype([("threshold", "f8"), ("column", "i4"), ("left", "i4")])

# Flags, one byte for each node.
MISSING_LEFT = 1
SUBSET = 2  # `threshold` numbers a list of levels, which go the other way than missing values
CONTINUES = 4  # a further branch of its parent's multiway split
SAW_MISSING = 8  # some of the node's training rows lack the column, so their side was learned

EXACT = -1100  # the margin of a threshold that has no digit to spare

MIXED = -1
_NAN = 0x7FF8 << 48
_NUMBER_BITS = 32
_CLASS_LIMIT = (1 << 19) - 1


@inlined
def leaf_mark(number: int, only_class: int) -> float:
    """The threshold of a leaf."""
    stored = only_class + 1 if only_class < _CLASS_LIMIT else 0
    return float_of(_NAN | stored << _NUMBER_BITS | number)


@inlined
def leaf_number(node: Element) -> int:
    return bits_of(node.threshold) & ((1 << _NUMBER_BITS) - 1)


@inlined
def leaf_class(node: Element) -> int:
    """The leaf's only class, or MIXED."""
    return (bits_of(node.threshold) >> _NUMBER_BITS & _CLASS_LIMIT) - 1


@inlined
def midpoint(low: float, high: float) -> float:
    """A threshold that is at least `low` and below `high`, and finite if one can be."""
    if low == -np.inf:
        return 0.0 if high == np.inf else high - (abs(high) if abs(high) > 1 else 1.0)
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


@kernel
def find_midpoints(values: Span, midpoints: Span) -> None:
    """The threshold between each two neighbours among rising values."""
    for i in range(len(midpoints)):
        midpoints[i] = midpoint(values[i], values[i + 1])


def leaf_marks(only_classes: Span) -> Span:
    """The thresholds of leaves 0, 1, 2 and so on."""
    stored = np.where(only_classes < _CLASS_LIMIT, only_classes.astype(np.int64) + 1, 0)
    return (_NAN | stored << _NUMBER_BITS | np.arange(len(stored))).view(np.float64)


def leaf_numbers(thresholds: Span) -> Span:
    return thresholds.view(np.int64) & ((1 << _NUMBER_BITS) - 1)
