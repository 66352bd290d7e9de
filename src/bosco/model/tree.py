"""One fitted tree, in the engine's layout (see `engine.nodes`).

Only leaves keep statistics. A classifier's leaf lists only the classes that it has, and a pure one need
not list any: `leaf_lists` gives them all. What inner nodes hold is worked out on request, except where it
does not follow from the leaves: medians, and values that a monotonic constraint has clipped. Those trees
keep `node_values` and `node_impurity`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import scipy.sparse

from bosco.engine.analysis import tree_passes
from bosco.engine.analysis.impurities import ClassLists, class_impurities, new_stack
from bosco.engine.constants import NONE, TIE
from bosco.engine.criteria import Criterion, diverge
from bosco.engine.growing.grower import TreeArrays
from bosco.engine.nodes import MIXED, leaf_marks, leaf_numbers
from bosco.engine.threads import blocks
from bosco.model.seen import SeenRows

_CLASSES_AT_ONCE = 32  # keeps the memory of a pass over the nodes from growing with the classes


def first_classes(n_classes: Sequence[int]) -> np.ndarray:
    """Where each output's classes start, as they are numbered on from one output to the next."""
    return np.fromiter(accumulate(n_classes[:-1], initial=0), np.int32)


@dataclass(frozen=True, eq=False)
class Tree:
    """Arrays by node are in the engine's order here. `TreeView` has them in scikit-learn's."""

    arrays: TreeArrays
    criterion: Criterion
    n_classes: tuple[int, ...]  # by output; empty for regression
    n_outputs: int
    best_first: bool  # such a tree's nodes are numbered in the order in which they were made
    seen: SeenRows | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def n_nodes(self) -> int:
        return len(self.arrays.nodes)

    @property
    def n_values(self) -> int:
        """The length of a node's answer: all the classes of all outputs, or the outputs."""
        return sum(self.n_classes) or self.n_outputs

    def is_leaf(self) -> np.ndarray:
        return self.arrays.nodes["left"] == np.arange(self.n_nodes)

    def leaf_nodes(self) -> np.ndarray:
        """The node of each leaf, in the order of the arrays by leaf."""
        leaves = np.flatnonzero(self.is_leaf())
        nodes = np.empty_like(leaves)
        nodes[leaf_numbers(self.arrays.nodes["threshold"][leaves])] = leaves
        return nodes

    def parents(self) -> np.ndarray:
        """The root's is NONE."""
        parents, inner = np.full(self.n_nodes, NONE, np.int32), np.flatnonzero(~self.is_leaf())
        left = self.arrays.nodes["left"][inner]
        parents[left] = parents[left + 1] = inner
        return parents

    def summed(self, by_leaf: np.ndarray) -> np.ndarray:
        """For each node, the sum over its leaves."""
        sums = np.zeros((self.n_nodes, *by_leaf.shape[1:]))
        sums[self.leaf_nodes()] = by_leaf
        tree_passes.sum_up(self.arrays.nodes, sums)
        return sums

    @cached_property
    def numbers(self) -> np.ndarray:
        """scikit-learn's number for each node."""
        return np.arange(self.n_nodes, dtype=np.int32) if self.best_first else self.depth_first_numbers()

    def depth_first_numbers(self) -> np.ndarray:
        numbers, sizes = np.zeros(self.n_nodes, np.int32), np.ones(self.n_nodes)
        tree_passes.sum_up(self.arrays.nodes, sizes)
        tree_passes.number_depth_first(self.arrays.nodes, sizes, numbers)
        return numbers

    def depths(self, by_split: bool = True) -> np.ndarray:
        """A multiway split counts as one level, unless told otherwise."""
        depths, flags = np.empty(self.n_nodes, np.int32), self.arrays.flags
        tree_passes.measure_depths(self.arrays.nodes, flags if by_split else np.zeros_like(flags), depths)
        return depths

    def weights(self) -> np.ndarray:
        return self.summed(self.arrays.leaf_weights)

    def leaf_answers(self, part: slice = slice(None)) -> np.ndarray:
        """Leaves x `n_values`, or some of those columns."""
        arrays, shape = self.arrays, (len(self.arrays.leaf_rows), self.n_values)
        if not self.n_classes:
            return arrays.leaf_values.reshape(shape)[:, part]
        return scipy.sparse.csr_array(self.leaf_lists(), shape)[:, part].toarray()

    def leaf_lists(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A classifier's shares, their classes, and where each leaf's start: SciPy's compressed rows."""
        arrays = self.arrays
        most = len(arrays.leaf_rows) + len(arrays.leaf_classes)
        starts, classes, shares = np.empty_like(arrays.leaf_starts), np.empty(most, np.int32), np.empty(most)
        tree_passes.list_classes(
            arrays.nodes, arrays.leaf_starts, arrays.leaf_classes, arrays.leaf_values, starts, classes, shares
        )
        return shares[: starts[-1]], classes[: starts[-1]], starts

    def values(self) -> np.ndarray:
        """Nodes x `n_values`: what each node would answer as a leaf."""
        if len(self.arrays.node_values):
            stated = self.arrays.node_values.reshape(self.n_nodes, -1)
            return np.hstack([stated, 1 - stated])[:, : self.n_values] if self.n_classes else stated
        if self.n_classes:
            return self._shares(slice(None), self.weights())
        means = np.empty((self.n_nodes, self.n_values))
        means[self.leaf_nodes()] = self.leaf_answers()
        tree_passes.average_up(self.arrays.nodes, self.weights(), means)
        return means

    def predictions(self) -> np.ndarray:
        """Nodes x outputs: the number, or the first of the commonest classes, that each would predict."""
        if not self.n_classes:
            return self.values()
        if len(self.arrays.node_values):
            return self.values().argmax(axis=1)[:, None]
        weights, winners = self.weights(), np.zeros((self.n_nodes, self.n_outputs), np.intp)
        tied = np.where(self.is_leaf(), 1, 1 - TIE)  # an inner node's shares carry rounding
        for output, n_classes in enumerate(self.n_classes):
            first, highest = sum(self.n_classes[:output]), np.zeros(self.n_nodes)
            for part in blocks(n_classes, _CLASSES_AT_ONCE):
                shares = self._shares(slice(first + part.start, first + part.stop), weights)
                for number, share in enumerate(shares.T, part.start):
                    wins = share * tied > highest
                    winners[wins, output], highest[wins] = number, share[wins]
        return winners

    def _shares(self, part: slice, weights: np.ndarray) -> np.ndarray:
        answers = self.leaf_answers(part)
        shares = self.summed(answers * self.arrays.leaf_weights[:, None]) / weights[:, None]
        shares[self.leaf_nodes()] = answers  # the very bits that `predict` gives
        return shares

    def impurity(self) -> np.ndarray:
        if len(self.arrays.node_impurity):
            return self.arrays.node_impurity
        weights = self.weights()
        if not self.n_classes:
            return self._regression_impurity(weights)
        leaves, order, impurity = (
            ClassLists(*self.leaf_lists()),
            np.empty(self.n_nodes, np.int32),
            np.empty(self.n_nodes),
        )
        order[self.depth_first_numbers()] = np.arange(self.n_nodes)
        divergence = self.criterion.divergence
        class_impurities(self.arrays.nodes, order, weights, leaves, new_stack(leaves), divergence, impurity)
        return impurity * self.criterion.unit / self.n_outputs

    def _regression_impurity(self, weights: np.ndarray) -> np.ndarray:
        """A node's impurity is its leaves', plus the gain of every split below it."""
        means, inner, masses = self.values(), np.flatnonzero(~self.is_leaf()), np.zeros(self.n_nodes)
        masses[self.leaf_nodes()] = self.arrays.leaf_impurity
        masses *= weights
        for side in (0, 1):
            child = self.arrays.nodes["left"][inner] + side
            terms = diverge(self.criterion.divergence, means[child], means[inner]) * self.criterion.unit
            masses[inner] += weights[child] * terms.mean(axis=1)
        tree_passes.sum_up(self.arrays.nodes, masses)
        return masses / weights

    def importances(self, n_columns: int) -> np.ndarray:
        """The fall in impurity that each column brings, for each unit of the root's weight."""
        weights, inner = self.weights(), np.flatnonzero(~self.is_leaf())
        masses, splits = self.impurity() * (weights / weights[0]), self.arrays.nodes[inner]
        gains = masses[inner] - masses[splits["left"]] - masses[splits["left"] + 1]
        return np.bincount(splits["column"], np.maximum(gains, 0), n_columns).astype(np.float64)

    def with_leaf_shares(self, shares: np.ndarray | scipy.sparse.csr_array) -> "Tree":
        """A classifier with other answers, given as leaves x classes."""
        listed, nodes = scipy.sparse.csr_array(shares), self.arrays.nodes.copy()
        only_classes = np.where(np.diff(listed.indptr) == 1, listed.indices[listed.indptr[:-1]], MIXED)
        nodes["threshold"][self.leaf_nodes()] = leaf_marks(only_classes)
        starts, classes = listed.indptr.astype(np.int32), listed.indices.astype(np.int32)
        arrays = self.arrays._replace(
            nodes=nodes, leaf_values=listed.data, leaf_starts=starts, leaf_classes=classes
        )
        return replace(self, arrays=arrays)
