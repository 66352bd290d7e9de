"""`ExportedTree`: one tree as every export reads it, with its nodes numbered as in `tree_`."""

from functools import cached_property

import numpy as np

from bosco.data import Column
from bosco.engine.memory import Span
from bosco.engine.nodes import EXACT
from bosco.model import Condition, Model, TreeView, branches


class ExportedTree(TreeView):
    """`tree_`, with each node's `Condition` and with what the tree adds to its model's answer."""

    def __init__(self, model: Model, index: int) -> None:
        super().__init__(Model(model.schema, model.classes, [model.trees[index]]))
        self.votes = model.hard_voting

    def branches(self, node: int) -> tuple[Condition, Condition]:
        return branches(self, node)

    @cached_property
    def is_leaf(self) -> Span:
        return self.children_left < 0

    @cached_property
    def rooms(self) -> Span:
        """`Threshold.room` for all the nodes at once."""
        margins = self.tree.arrays.margins
        return self.renumbered(np.where(margins == EXACT, 0.0, np.ldexp(1.0, margins)))

    @cached_property
    def answers(self) -> Span:
        """Nodes x outputs x classes: `value`, but where trees vote a leaf has 1 for its winner."""
        if not self.votes:
            return self.value
        ballots = np.eye(self.max_n_classes)[self.value.argmax(axis=2)]
        return np.where(self.is_leaf[:, None, None], ballots, self.value)

    @cached_property
    def distinct_answers(self) -> tuple[Span, Span]:
        """The leaves' different answers, and for each node which of them it gives (0 if it is no leaf)."""
        rows = np.ascontiguousarray(self.answers[self.is_leaf]).reshape(self.n_leaves, -1)
        as_bytes = rows.view(f"V{rows[0].nbytes}").ravel()  # far quicker to sort than rows
        _, first, found = np.unique(as_bytes, return_index=True, return_inverse=True)
        which = np.zeros(self.node_count, np.intp)
        which[self.is_leaf] = found
        return rows[first].reshape(len(first), self.n_outputs, -1), which


def passing_levels(condition: Condition) -> Span:
    """For a column that has levels, ordered or not: a mask of those that pass."""
    return condition.holds(np.arange(len(condition.column.levels), dtype=np.float64))


def exported_trees(model: Model) -> list[ExportedTree]:
    return [ExportedTree(model, index) for index in range(len(model.trees))]


def used_columns(trees: list[ExportedTree]) -> dict[int, Column]:
    """The columns that some split asks about, by position."""
    indices = np.unique(np.concatenate([tree.feature[~tree.is_leaf] for tree in trees]))
    return {index: trees[0].model.schema.column(index) for index in indices.tolist()}
