"""`ExportedTree`: one tree as every export reads it, with its nodes numbered as in `tree_`."""

from functools import cached_property

import numpy as np
import scipy.sparse

from bosco.data import Column
from bosco.engine.nodes import EXACT
from bosco.model import Condition, Model, TreeView, branches
from bosco.model.tree import first_classes


class ExportedTree(TreeView):
    """`tree_`, with each node's `Condition` and with what the tree adds to its model's sums."""

    def __init__(self, model: Model, index: int) -> None:
        super().__init__(model.member(index))
        self.votes, self.weight = model.combination.hard_voting, model.combination.weight(index)

    def branches(self, node: int) -> tuple[Condition, Condition]:
        return branches(self, node)

    @cached_property
    def is_leaf(self) -> np.ndarray:
        return self.children_left < 0

    @cached_property
    def rooms(self) -> np.ndarray:
        """`Threshold.room` for all the nodes at once."""
        margins = self.tree.arrays.margins
        return self.renumbered(np.where(margins == EXACT, 0.0, np.ldexp(1.0, margins)))

    @cached_property
    def voted_value(self) -> np.ndarray:
        """Nodes x outputs x classes: `value`, but where trees vote a leaf has 1 for its winner."""
        if not self.votes:
            return self.value
        ballots = self.value.argmax(axis=2, keepdims=True) == np.arange(self.max_n_classes)
        return np.where(self.is_leaf[:, None, None], ballots, self.value)

    @cached_property
    def distinct_values(self) -> tuple[scipy.sparse.csr_array, np.ndarray]:
        """The leaves' different values times the tree's weight, and which of them each leaf has, by node.

        A row of values lists the classes of all outputs side by side, or the outputs' numbers.
        """
        tree, which = self.tree, np.zeros(self.node_count, np.intp)
        values = tree.leaf_table()
        distinct, found = distinct_rows(_ballots(values, tree.n_classes) if self.votes else values)
        which[tree.numbers[tree.leaf_nodes()]] = found
        return distinct * self.weight, which


def _ballots(shares: scipy.sparse.csr_array, n_classes: tuple[int, ...]) -> scipy.sparse.csr_array:
    """For each leaf and output, a 1 for the first of the commonest classes."""
    entries = shares.tocoo()
    contests = entries.row * len(n_classes) + np.searchsorted(first_classes(n_classes), entries.col, "right")
    order = np.lexsort((entries.col, -entries.data, contests))
    winners = order[np.unique(contests[order], return_index=True)[1]]
    places = entries.row[winners], entries.col[winners]
    return scipy.sparse.csr_array((np.ones(len(winners)), places), shares.shape)


def distinct_rows(table: scipy.sparse.csr_array) -> tuple[scipy.sparse.csr_array, np.ndarray]:
    """The different rows, and which of them each row is."""
    table, sizes = table.sorted_indices(), np.diff(table.indptr)
    lists = np.zeros((len(sizes), max(sizes.max(), 1), 2))
    lists[np.arange(lists.shape[1]) < sizes[:, None]] = np.column_stack([table.indices, table.data])
    as_bytes = lists.reshape(len(lists), -1).view(f"V{lists[0].nbytes}").ravel()  # far quicker to sort
    _, first, found = np.unique(as_bytes, return_index=True, return_inverse=True)
    return table[first], found


def passing_levels(condition: Condition) -> np.ndarray:
    """For a column that has levels, ordered or not: a mask of those that pass."""
    return condition.holds(np.arange(len(condition.column.levels), dtype=np.float64))


def exported_trees(model: Model) -> list[ExportedTree]:
    return [ExportedTree(model, index) for index in range(len(model.trees))]


def used_columns(trees: list[ExportedTree]) -> dict[int, Column]:
    """The columns that some split uses, by position."""
    indices = np.unique(np.concatenate([tree.feature[~tree.is_leaf] for tree in trees]))
    return {index: trees[0].model.schema.column(index) for index in indices.tolist()}
