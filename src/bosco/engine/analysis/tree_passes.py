"""Passes over all the nodes of one tree. Children come after their parent, so none needs a stack."""

from bosco.engine.jit.compiling import kernel
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import maximum, where
from bosco.engine.nodes import CONTINUES, leaf_class, leaf_number


@kernel
def sum_up(nodes: Span, values: Span) -> None:
    """Add to each inner node's row of `values` the rows of its children, from the leaves up."""
    width = len(values) // len(nodes)
    for at in range(len(nodes) - 1, -1, -1):
        left = nodes[at].left
        for k in range(width if left != at else 0):
            values[at * width + k] += values[left * width + k] + values[(left + 1) * width + k]


@kernel
def average_up(nodes: Span, weights: Span, means: Span) -> None:
    """Give each inner node the weighted mean of its children, in a form that no offset cancels."""
    width = len(means) // len(nodes)
    for at in range(len(nodes) - 1, -1, -1):
        left = nodes[at].left
        for k in range(width if left != at else 0):
            a, b = means[left * width + k], means[(left + 1) * width + k]
            means[at * width + k] = a + (b - a) * (weights[left + 1] / weights[at])


@kernel
def measure_depths(nodes: Span, flags: Span, depths: Span) -> None:
    """The branches of a multiway split are all at its depth."""
    depths[0] = 0
    for at in range(len(nodes)):
        left = nodes[at].left
        if left != at:
            depths[left], depths[left + 1] = depths[at] + 1, depths[at] + (flags[left + 1] & CONTINUES == 0)


@kernel
def number_depth_first(nodes: Span, sizes: Span, numbers: Span) -> None:
    """Parent, then the left subtree, then the right. `sizes` counts each subtree's nodes."""
    numbers[0] = 0
    for at in range(len(nodes)):
        left = nodes[at].left
        if left != at:
            numbers[left], numbers[left + 1] = numbers[at] + 1, numbers[at] + 1 + sizes[left]


@kernel
def trace_paths(parents: Span, leaves: Span, ends: Span, path_nodes: Span) -> None:
    """List each leaf's ancestors, root first, so that its path ends at its place in `ends`."""
    for row in range(len(leaves)):
        at, place = leaves[row], ends[row]
        while at >= 0:
            place -= 1
            path_nodes[place], at = at, parents[at]


@kernel
def list_classes(
    nodes: Span,
    starts: Span,
    classes: Span,
    shares: Span,
    full_starts: Span,
    full_classes: Span,
    full_shares: Span,
) -> None:
    """Copy the leaves' lists of classes, and give a list to each leaf whose mark alone names its class."""
    n_leaves, end = len(starts) - 1, 0
    for at in range(len(nodes)):  # until it gets its start, a leaf's place holds its class
        node = nodes[at]
        full_starts[where(node.left == at, leaf_number(node), n_leaves)] = leaf_class(node)
    for number in range(n_leaves):
        full_classes[end], full_shares[end], full_starts[number] = full_starts[number], 1.0, end
        for entry in range(starts[number + 1] - starts[number]):
            full_classes[end + entry] = classes[starts[number] + entry]
            full_shares[end + entry] = shares[starts[number] + entry]
        end += maximum(starts[number + 1] - starts[number], 1)
    full_starts[n_leaves] = end
