"""A tree as shallow nested cases, for languages that limit nesting.

At each split the simpler child is nested under its condition, and the other goes on as further WHENs of the
same case. Nesting n deep then takes at least 2^n leaves, however deep the tree is.
"""

from collections.abc import Iterator

from bosco.export.trees import ExportedTree
from bosco.model import Between, Condition, Placed


class Cases:
    def __init__(self, tree: ExportedTree) -> None:
        self.tree = tree
        self._children = list(zip(tree.children_left.tolist(), tree.children_right.tolist(), strict=True))
        self._nesting = nesting = [0] * tree.node_count
        for node in range(tree.node_count - 1, -1, -1):  # children come after their parent
            left, right = self._children[node]
            if left >= 0:
                nesting[node] = max(nesting[left], nesting[right]) + (nesting[left] == nesting[right])

    @property
    def nesting(self) -> int:
        return self._nesting[0]

    def is_leaf(self, node: int) -> bool:
        return self._nesting[node] == 0

    def branches(self, node: int) -> Iterator[tuple[Condition | None, int]]:
        """Conditions to try in turn, each with the node that it leads to; last, None and a leaf."""
        while not self.is_leaf(node):
            children = self._children[node]
            side = self._nesting[children[1]] < self._nesting[children[0]]
            yield self.tree.branches(node)[side], children[side]
            node = children[not side]
        yield None, node


def known_side(condition: Between | Placed) -> tuple[bool, float]:
    """Of a branch's cut: whether it is the low side that missing values do not take, and where it lies."""
    if isinstance(condition, Placed):
        return condition.low_side != condition.missing, condition.cut
    limit = condition.up_to or condition.above
    assert limit is not None
    return (condition.up_to is not None) != condition.missing, limit.value
