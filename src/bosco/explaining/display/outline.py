"""A tree as a reader sees it: questions, their arms, and leaves. Text and pictures all render this.

A multiway question, which the tree stores as a chain of two-way nodes, is one question here.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from bosco.estimators.base import model_of
from bosco.estimators.trees import DecisionTree
from bosco.explaining.display.naming import column_names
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
class Stop:
    """A question or a leaf, and the way to it."""

    node: int  # as `tree_` numbers it
    depth: int
    parent: int | None  # the question above
    arm: Condition | None  # the answer to that question, less what cannot have come so far
    known: dict[int, Condition]  # all the answers on the way, merged by column


class Outline:
    """A fitted tree's stops, with the `wording` of their conditions and the `outcomes` of their rows."""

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
        with_gaps = frozenset(self.view.feature[self.view.saw_missing].tolist())
        names = column_names(self.view.model, feature_names)
        self.wording = Wording(
            names, decimals, max_levels, with_gaps if show_missing is None else show_missing
        )
        self.outcomes = Outcomes(tree, class_names)
        self.root = Stop(0, 0, None, None, {})

    def is_leaf(self, node: int) -> bool:
        return bool(self.view.children_left[node] == TREE_LEAF)

    @cached_property
    def n_leaves(self) -> np.ndarray:
        """Under each node."""
        return self.view.renumbered(self.view.tree.summed(np.ones(self.view.n_leaves)), np.intp)

    def question(self, node: int) -> str:
        """The name of the column that an inner node asks about."""
        return self.wording.name(branches(self.view, node)[0])

    def arms(self, stop: Stop) -> list[Stop]:
        """Where each answer to a question leads. A leaf has none."""
        if self.is_leaf(stop.node):
            return []
        view, node, arms = self.view, stop.node, []
        so_far = stop.known.get(int(view.feature[node]))
        while True:
            left, right = branches(view, node)
            arms.append(_follow(stop, view.children_left[node], left, so_far))
            node = view.children_right[node]
            last = _follow(stop, node, right, so_far)
            if not view.continues[node]:
                return [*arms, last]
            so_far = last.known[right.index]

    def answers(self, node: int) -> list[Condition]:
        """Those of a question's arms."""
        return [stop.arm for stop in self.arms(self.path(node)[-1]) if stop.arm]

    def walk(self, max_depth: int | None = None) -> Iterator[Stop]:
        """Every stop down to a depth, each before those below it, and from left to right."""
        check_limit(max_depth, "max_depth")
        waiting = [self.root]
        while waiting:
            stop = waiting.pop()
            yield stop
            if stop.depth != max_depth:
                waiting += reversed(self.arms(stop))

    def path(self, node: int) -> list[Stop]:
        """The stops from the root to a question or a leaf."""
        on_the_way, stops = set(self.view.paths_to(np.array([node])).indices.tolist()), [self.root]
        while stops[-1].node != node:
            stops.append(next(arm for arm in self.arms(stops[-1]) if arm.node in on_the_way))
        return stops


def _follow(stop: Stop, node: int, asked: Condition, so_far: Condition | None) -> Stop:
    merged = asked if so_far is None else both(so_far, asked)
    arm = asked if isinstance(asked, Between) else merged
    if arm.missing != merged.missing:
        arm = replace(arm, missing=merged.missing)
    return Stop(int(node), stop.depth + 1, stop.node, arm, stop.known | {asked.index: merged})
