"""Making a tree one split at a time, for growers that are written in plain NumPy."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.sparse

from bosco.data import Schema
from bosco.engine.constants import NONE
from bosco.engine.criteria import Criterion
from bosco.engine.growing.grower import TreeArrays
from bosco.engine.nodes import CONTINUES, EXACT, MISSING_LEFT, MIXED, NODE, SAW_MISSING, SUBSET, leaf_marks
from bosco.model.condition import Between, Listed
from bosco.model.model import Model
from bosco.model.seen import SeenRows
from bosco.model.task import Task


@dataclass
class _Node:
    """As in `engine.nodes`."""

    left: int
    flags: int = 0
    threshold: float = np.nan
    column: int = 0
    margin: int = EXACT


class TreeBuilder:
    """It starts with a root, node 0, that has all the rows. A node that is never split is a leaf."""

    def __init__(self, schema: Schema, matrix: np.ndarray) -> None:
        self.schema, self.matrix = schema, matrix
        self.rows = {0: np.arange(len(matrix))}  # of each leaf so far
        self._nodes, self._subsets = [_Node(0)], list[np.ndarray]()

    def add_split(self, node: int, *conditions: Between | Listed) -> list[int]:
        """Split a leaf. Returns its children: one for each condition in turn, and one for the other rows."""
        if len(conditions) > 1 and not all(isinstance(condition, Listed) for condition in conditions):
            raise ValueError("Only a category can be split more than two ways.")
        children = list[int]()
        for condition in conditions:
            if children:
                self._nodes[node].flags = CONTINUES
            children.append(self._split_in_two(node, condition))
            node = children[-1] + 1
        return [*children, node]

    def _split_in_two(self, at: int, condition: Between | Listed) -> int:
        node, rows, left = self._nodes[at], self.rows[at], len(self._nodes)
        values = self.matrix[rows, condition.index].astype(np.float64)
        goes_left = condition.holds(values)
        if goes_left.all() or not goes_left.any():
            raise ValueError(
                f"A split of node {at} on {condition.column.name!r} leaves a branch with no rows."
            )
        if isinstance(condition, Listed) != (self.schema.n_levels[condition.index] > 0):
            raise ValueError("A category is split by a list of levels, and any other column by a threshold.")
        if isinstance(condition, Listed):
            node.threshold, node.flags = len(self._subsets), node.flags | SUBSET
            self._subsets.append(np.unique(condition.codes))
        elif condition.up_to is None or condition.above is not None:
            raise ValueError("The left branch of a threshold takes all the values up to it.")
        else:
            node.threshold = condition.up_to.value
            room = np.fmin.reduce(np.abs(values - node.threshold))
            node.margin = math.frexp(room)[1] - 1 if 0 < room < np.inf else EXACT
        node.column, node.left = condition.index, left
        node.flags |= MISSING_LEFT * condition.missing | SAW_MISSING * bool(np.isnan(values).any())
        self._nodes += _Node(left), _Node(left + 1)
        del self.rows[at]
        self.rows |= {left: rows[goes_left], left + 1: rows[~goes_left]}
        return left

    def finish(self, task: Task, y: np.ndarray, weights: np.ndarray | None, criterion: Criterion) -> Model:
        """Fill the leaves from encoded y and weights above 0. The criterion gives the nodes' impurities."""
        if criterion.uses_medians:
            raise ValueError("A built tree's leaves hold means, not medians.")
        rows, sizes = np.concatenate(list(self.rows.values())), list(map(len, self.rows.values()))
        weights = np.ones(len(y)) if weights is None else weights
        members = scipy.sparse.csr_array((weights[rows], rows, np.cumsum([0, *sizes])))
        nodes = np.array([(node.threshold, node.column, node.left) for node in self._nodes], NODE)
        nodes["threshold"][list(self.rows)] = leaf_marks(np.full(len(sizes), MIXED))
        no_floats, no_integers = np.empty(0), np.empty(0, np.int32)
        arrays = TreeArrays(
            nodes=nodes,
            flags=np.array([node.flags for node in self._nodes], np.uint8),
            margins=np.array([node.margin for node in self._nodes], np.int16),
            leaf_rows=np.array(sizes, np.int32),
            leaf_weights=members @ np.ones(len(y)),
            leaf_values=no_floats,
            leaf_starts=no_integers,
            leaf_classes=no_integers,
            leaf_impurity=no_floats,
            subset_starts=np.cumsum([0, *map(len, self._subsets)], dtype=np.int64),
            subset_levels=np.concatenate([no_integers, *self._subsets], dtype=np.int32),
            order_starts=np.full(self.schema.n_columns, NONE, np.int64),
            order_positions=no_integers,
            node_values=no_floats,
            node_impurity=no_floats,
        )
        tree = task.make_tree(arrays, criterion, seen=SeenRows.of(self.matrix, y))
        return Model(self.schema, task, [tree.with_leaves_from_rows(members, y)])
