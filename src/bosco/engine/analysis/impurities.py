"""The impurity of every node of a classifier. A node's cost does not grow with the classes absent from it.

Nodes are visited from the leaves up, with a stack of lists of (class, weight) in rising order of class.
A leaf pushes its list, and a split merges the last two.
"""

import numpy as np

from bosco.engine.constants import BEYOND
from bosco.engine.criteria import class_impurity
from bosco.engine.jit.compiling import inlined, kernel
from bosco.engine.jit.memory import Span, Struct
from bosco.engine.jit.vectors import minimum, where
from bosco.engine.nodes import leaf_number


class ClassLists(Struct):
    """SciPy's compressed rows."""

    amounts: Span
    classes: Span
    starts: Span


def new_stack(leaves: ClassLists) -> ClassLists:
    """A merge is written above the two lists that it replaces."""
    size = 2 * len(leaves.classes) + 1
    return ClassLists(np.empty(size), np.empty(size, np.int32), np.zeros(len(leaves.starts), np.int64))


@kernel
def class_impurities(
    nodes: Span,
    order: Span,
    weights: Span,
    leaves: ClassLists,
    stack: ClassLists,
    divergence: int,
    impurity: Span,
) -> None:
    """In the divergence's units, summed over outputs. `order` is depth first, and `leaves` hold shares."""
    starts, n_lists = stack.starts, 0
    for turn in range(len(order) - 1, -1, -1):
        at, own = order[turn], 0.0
        if nodes[at].left == at:
            n_lists += 1
            starts[n_lists] = _push(stack, starts[n_lists - 1], leaves, leaf_number(nodes[at]), weights[at])
        else:
            n_lists -= 1
            starts[n_lists] = _merge(stack, starts[n_lists - 1], starts[n_lists], starts[n_lists + 1])
        for entry in range(starts[n_lists - 1], starts[n_lists]):
            own += class_impurity(divergence, stack.amounts[entry] / weights[at], 1.0)
        impurity[at] = own


@inlined
def _push(stack: ClassLists, end: int, leaves: ClassLists, number: int, weight: float) -> int:
    for entry in range(leaves.starts[number], leaves.starts[number + 1]):
        stack.classes[end], stack.amounts[end] = leaves.classes[entry], leaves.amounts[entry] * weight
        end += 1
    return end


@inlined
def _merge(stack: ClassLists, start: int, middle: int, end: int) -> int:
    classes, amounts, first, second, count = stack.classes, stack.amounts, start, middle, 0
    while first < middle or second < end:
        a, b = where(first < middle, classes[first], BEYOND), where(second < end, classes[second], BEYOND)
        amount = where(a <= b, amounts[first], 0.0) + where(b <= a, amounts[second], 0.0)
        classes[end + count], amounts[end + count] = minimum(a, b), amount
        first, second, count = first + (a <= b), second + (b <= a), count + 1
    for i in range(count):
        classes[start + i], amounts[start + i] = classes[end + i], amounts[end + i]
    return start + count
