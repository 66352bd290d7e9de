"""`Outline`: one tree as every export reads it, with its nodes numbered as in `tree_`."""

from functools import cached_property
from typing import Any

import numpy as np

from bosco.data import Column, Kind, Schema
from bosco.data.column import LEVELLED_KINDS
from bosco.data.values import kind_of, level_key, plain
from bosco.engine.memory import Span
from bosco.engine.nodes import EXACT
from bosco.model import Condition, Model, TreeView, branches


class Outline(TreeView):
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
        _, first, found = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), True, True)
        which = np.zeros(self.node_count, np.intp)
        which[self.is_leaf] = found
        return rows[first].reshape(len(first), self.n_outputs, -1), which

    def splits_on(self, columns: list[int]) -> Span:
        return np.flatnonzero(np.isin(self.feature, columns))

    def levels_going_left(self, node: int) -> Span:
        """For a split on a column that has levels, ordered or not: a mask of them."""
        left, _ = self.branches(node)
        return left.holds(np.arange(len(left.column.levels), dtype=np.float64))


def outlines(model: Model) -> list[Outline]:
    return [Outline(model, index) for index in range(len(model.trees))]


def used_columns(trees: list[Outline]) -> dict[int, Column]:
    """The columns that some split asks about, by position."""
    indices = np.unique(np.concatenate([tree.feature[~tree.is_leaf] for tree in trees]))
    return {index: trees[0].model.schema.column(index) for index in indices.tolist()}


def with_levels(columns: dict[int, Column]) -> list[int]:
    return [index for index, column in columns.items() if column.kind in LEVELLED_KINDS]


def family(column: Column, target: str) -> Kind:
    """The kind of value that a column holds, whether or not it has levels. Text is "category"."""
    if not column.levels:
        return column.kind
    families = sorted({level_key(level)[0] for level in column.levels})
    if len(families) > 1:
        raise ValueError(
            f"Column {column.name!r} mixes {' and '.join(families)}, and a column in {target} has one type."
        )
    return max(map(kind_of, column.levels))  # the finer kind sorts last


def plain_labels(model: Model) -> list[list[Any]]:
    """By output, the classes as text, numbers, booleans, dates or durations."""
    return [
        classes.tolist() if classes.dtype.kind == "f" else [plain(label, "y") for label in classes]
        for classes in model.classes
    ]


def free_prefix(wanted: str, schema: Schema) -> str:
    """A start for an export's own names that no column's name has, in either case."""
    while any(name.lower().startswith(wanted) for name in schema.names or ()):
        wanted += "_"
    return wanted
