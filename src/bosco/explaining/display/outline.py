"""A tree as a reader sees it: splits, their branches, and leaves. Text and pictures all render this.

A multiway split, which the tree stores as a chain of two-way nodes, is one split here.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from bosco.estimators.base import model_of
from bosco.estimators.trees import DecisionTree
from bosco.explaining.display.naming import renamed_columns
from bosco.explaining.display.outcomes import Outcomes
from bosco.explaining.display.wording import DECIMALS, LEVELS_SHOWN, Wording
from bosco.model import Between, Condition, TreeView, both, branches
from bosco.model.view import TREE_LEAF


def view_of(tree: Any) -> TreeView:
    """The nodes of a fitted single tree."""
    model_of(tree)
    if not isinstance(tree, DecisionTree):
        raise TypeError(
            f"Expected a single tree, but got a {type(tree).__name__}. Pass one of its trees, "
            "such as forest.estimators_[0]."
        )
    return tree.tree_


def check_count(value: Any, what: str, least: int = 0) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{what} must be a whole number of at least {least}, but it is {value!r}.")


def check_limit(value: Any, what: str, least: int = 0) -> None:
    """None is no limit."""
    if value is not None:
        check_count(value, what, least)


@dataclass(frozen=True, eq=False)
class OutlineNode:
    """One entry of an outline: a split or a leaf, and the conditions that lead to it."""

    node: int  # as `tree_` numbers it
    depth: int
    parent: int | None  # the split above
    condition: Condition | None  # of the branch from that split, without levels ruled out higher up
    path_conditions: dict[int, Condition]  # all those from the root to here, merged into one for each column


class Outline:
    """A fitted tree's nodes, with the `wording` of their conditions and the `outcomes` of their rows."""

    def __init__(
        self,
        tree: Any,
        feature_names: Any = None,
        class_names: Any = None,
        decimals: int = DECIMALS,
        max_levels: int | None = LEVELS_SHOWN,
        show_missing: bool | None = None,
    ) -> None:
        self.view = view_of(tree)
        check_count(decimals, "The number of decimals")
        check_limit(max_levels, "max_levels", 1)
        with_missing = frozenset(self.view.feature[self.view.saw_missing].tolist())
        names = renamed_columns(self.view.model.schema, feature_names)
        self.wording = Wording(
            names, decimals, max_levels, with_missing if show_missing is None else show_missing
        )
        self.outcomes = Outcomes(tree, class_names)
        self.root = OutlineNode(0, 0, None, None, {})

    def is_leaf(self, node: int) -> bool:
        return bool(self.view.children_left[node] == TREE_LEAF)

    @cached_property
    def n_leaves(self) -> np.ndarray:
        """The number of leaves under each node."""
        return self.view.renumbered(self.view.tree.summed(np.ones(self.view.n_leaves)), np.intp)

    def split_column(self, node: int) -> str:
        """The name of the column that an inner node splits on."""
        return self.wording.name(branches(self.view, node)[0])

    def children(self, entry: OutlineNode) -> list[OutlineNode]:
        """Where each branch of a split leads. A leaf has none."""
        if self.is_leaf(entry.node):
            return []
        view, node, children = self.view, entry.node, []
        so_far = entry.path_conditions.get(int(view.feature[node]))
        while True:
            left, right = branches(view, node)
            children.append(_child(entry, view.children_left[node], left, so_far))
            node = view.children_right[node]
            last = _child(entry, node, right, so_far)
            if not view.continues[node]:
                return [*children, last]
            so_far = last.path_conditions[right.index]

    def branch_conditions(self, node: int) -> list[Condition]:
        """The condition of each branch of a split."""
        return [child.condition for child in self.children(self.path(node)[-1]) if child.condition]

    def traverse(self, max_depth: int | None = None) -> Iterator[OutlineNode]:
        """Every node down to a depth, in preorder."""
        check_limit(max_depth, "max_depth")
        waiting = [self.root]
        while waiting:
            entry = waiting.pop()
            yield entry
            if entry.depth != max_depth:
                waiting += reversed(self.children(entry))

    def leaves(self) -> Iterator[OutlineNode]:
        """From left to right."""
        return (entry for entry in self.traverse() if self.is_leaf(entry.node))

    def path(self, node: int) -> list[OutlineNode]:
        """The nodes from the root to this one."""
        on_path, path = set(self.view.paths_to(np.array([node])).indices.tolist()), [self.root]
        while path[-1].node != node:
            path.append(next(child for child in self.children(path[-1]) if child.node in on_path))
        return path


def _child(parent: OutlineNode, node: int, branch: Condition, so_far: Condition | None) -> OutlineNode:
    """`so_far` is what the splits above already require of the same column."""
    merged = branch if so_far is None else both(so_far, branch)
    shown = replace(branch, missing=merged.missing) if isinstance(branch, Between) else merged
    conditions = parent.path_conditions | {branch.index: merged}
    return OutlineNode(int(node), parent.depth + 1, parent.node, shown, conditions)
