"""One fitted tree, in the engine's layout (see `engine.nodes`).

Only leaves keep statistics, and each task has a subclass that says which. What inner nodes hold is worked
out on request, except where it does not follow from the leaves: medians, and values that a monotonic
constraint has clipped. Those trees keep `node_values` and `node_impurity`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np
import scipy.sparse

from bosco.engine.analysis import tree_passes
from bosco.engine.constants import NONE
from bosco.engine.criteria import Criterion
from bosco.engine.growing.grower import TreeArrays
from bosco.engine.nodes import leaf_numbers
from bosco.model.seen import SeenRows


def first_classes(n_classes: Sequence[int]) -> np.ndarray:
    """Where each output's classes start, as they are numbered on from one output to the next."""
    return np.fromiter(accumulate(n_classes[:-1], initial=0), np.int32)


@dataclass(frozen=True, eq=False)
class Tree(ABC):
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
        """The length of a node's values: all the classes of all outputs, or the outputs."""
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

    @abstractmethod
    def leaf_table(self) -> scipy.sparse.csr_array:
        """Leaves x `n_values`."""

    @abstractmethod
    def values(self) -> np.ndarray:
        """Nodes x `n_values`: what each node would hold as a leaf."""

    @abstractmethod
    def predictions(self) -> np.ndarray:
        """Nodes x outputs: the encoded y that each node would predict."""

    @abstractmethod
    def _impurity_from_leaves(self) -> np.ndarray: ...

    @abstractmethod
    def with_leaves_from_nodes(self, source: Self, nodes: np.ndarray) -> Self:
        """This tree, with leaves that hold what some nodes of another do."""

    @abstractmethod
    def with_leaves_from_rows(self, members: scipy.sparse.csr_array, y: np.ndarray) -> Self:
        """This tree, with leaves that summarise encoded y. `members` has the weights, as leaves x rows."""

    def impurity(self) -> np.ndarray:
        return self.arrays.node_impurity if len(self.arrays.node_impurity) else self._impurity_from_leaves()

    def importances(self, n_columns: int) -> np.ndarray:
        """The fall in impurity that each column brings, for each unit of the root's weight."""
        weights, inner = self.weights(), np.flatnonzero(~self.is_leaf())
        masses, splits = self.impurity() * (weights / weights[0]), self.arrays.nodes[inner]
        gains = masses[inner] - masses[splits["left"]] - masses[splits["left"] + 1]
        return np.bincount(splits["column"], np.maximum(gains, 0), n_columns).astype(np.float64)
