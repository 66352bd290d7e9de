"""`tree_`: a tree as scikit-learn's read-only arrays, with its numbers for the nodes."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse
import sklearn

from bosco.data import Matrix
from bosco.engine.analysis.tree_passes import trace_paths
from bosco.engine.nodes import CONTINUES, MISSING_LEFT, SAW_MISSING
from bosco.model.model import Model

TREE_LEAF, TREE_UNDEFINED = -1, -2
FEW_CLASSES = 32


def as_configured(paths: scipy.sparse.csr_array) -> Any:
    """The kind of sparse result that scikit-learn's `sparse_interface` asks for."""
    return paths if sklearn.get_config()["sparse_interface"] == "sparray" else scipy.sparse.csr_matrix(paths)


class TreeView:
    """A category split has a NaN threshold, and a multiway split is a chain of two-way nodes."""

    def __init__(self, model: Model) -> None:
        self.model = model
        (self.tree,) = model.trees
        self.node_count = self.capacity = self.tree.n_nodes
        self.n_leaves = len(self.tree.arrays.leaf_rows)
        self.n_features = model.schema.n_columns
        self.n_outputs = self.tree.n_outputs
        self.n_classes = np.array(self.tree.n_classes or [1] * self.n_outputs, np.intp)
        self.max_n_classes = int(self.n_classes.max())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,)

    def renumbered(self, by_node: np.ndarray, dtype: type | None = None) -> np.ndarray:
        """An array in the engine's order, put in this view's."""
        array = np.empty(by_node.shape, dtype or by_node.dtype)
        array[self.tree.numbers] = by_node
        array.flags.writeable = False
        return array

    def _of_splits(self, by_node: np.ndarray, at_leaves: int, dtype: type) -> np.ndarray:
        return self.renumbered(np.where(self.tree.is_leaf(), at_leaves, by_node), dtype)

    def _children(self, side: int) -> np.ndarray:
        children = self.tree.numbers.take(self.tree.arrays.nodes["left"] + side, mode="clip")
        return self._of_splits(children, TREE_LEAF, np.intp)

    @cached_property
    def engine_nodes(self) -> np.ndarray:
        """Where each node lies in the engine's order."""
        return self.renumbered(np.arange(self.node_count))

    @cached_property
    def children_left(self) -> np.ndarray:
        return self._children(0)

    @cached_property
    def children_right(self) -> np.ndarray:
        return self._children(1)

    @cached_property
    def parents(self) -> np.ndarray:
        """The root's is -1."""
        parents = self.tree.parents()
        return self.renumbered(np.where(parents < 0, -1, self.tree.numbers[parents]), np.intp)

    @cached_property
    def feature(self) -> np.ndarray:
        return self._of_splits(self.tree.arrays.nodes["column"], TREE_UNDEFINED, np.intp)

    @cached_property
    def threshold(self) -> np.ndarray:
        nodes = self.tree.arrays.nodes
        thresholds = np.where(self.model.schema.n_levels[nodes["column"]] > 0, np.nan, nodes["threshold"])
        return self._of_splits(thresholds, TREE_UNDEFINED, np.float64)

    @cached_property
    def missing_go_to_left(self) -> np.ndarray:
        return self._of_splits(self.tree.arrays.flags & MISSING_LEFT, 0, np.uint8)

    @cached_property
    def saw_missing(self) -> np.ndarray:
        """Whether a split learned its side for missing values. If not, they take the heavier side."""
        return self._of_splits(self.tree.arrays.flags & SAW_MISSING, 0, bool)

    @cached_property
    def continues(self) -> np.ndarray:
        """Whether a node is a further branch of its parent's multiway split."""
        return self.renumbered(self.tree.arrays.flags & CONTINUES, bool)

    @cached_property
    def value(self) -> np.ndarray:
        """Nodes x outputs x classes: class shares, or for regression one number."""
        return self.renumbered(self._by_output(self.tree.values()))

    def _by_output(self, values: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(values), self.n_outputs, self.max_n_classes))
        for output, part in enumerate(np.split(values, np.cumsum(self.n_classes[:-1]), axis=1)):
            padded[:, output, : part.shape[1]] = part
        return padded

    def values_at(self, nodes: np.ndarray | list[int]) -> np.ndarray:
        """`value[nodes]`. With many classes that table would be huge, so each row comes from its leaves."""
        if sum(self.tree.n_classes) <= FEW_CLASSES:
            return self.value[nodes]
        shares, weights, firsts, ends = self._leaves_in_order
        values = np.empty((len(nodes), shares.shape[1]))
        for row, node in enumerate(self.engine_nodes[nodes].tolist()):
            first, end = firsts[node], ends[node]
            starts = shares.indptr[first : end + 1]
            parts = weights[first:end] if end - first > 1 else np.ones(1)
            entries = slice(starts[0], starts[-1])
            amounts = shares.data[entries] * np.repeat(parts, np.diff(starts))
            values[row] = np.bincount(shares.indices[entries], amounts, shares.shape[1]) / parts.sum()
        return self._by_output(values)

    @cached_property
    def _leaves_in_order(self) -> tuple[scipy.sparse.csr_array, np.ndarray, np.ndarray, np.ndarray]:
        """The leaves' shares and weights from left to right, and where each node's leaves start and end."""
        tree, numbers = self.tree, self.tree.depth_first_numbers()
        leaf_numbers = numbers[tree.leaf_nodes()]
        order = np.argsort(leaf_numbers)
        firsts = np.searchsorted(leaf_numbers[order], numbers).astype(np.int32)
        ends = firsts + tree.summed(np.ones(self.n_leaves)).astype(np.int32)
        shares = tree.leaf_table()[order]
        return shares, tree.arrays.leaf_weights[order].astype(np.float64), firsts, ends

    @cached_property
    def impurity(self) -> np.ndarray:
        return self.renumbered(self.tree.impurity())

    @cached_property
    def n_node_samples(self) -> np.ndarray:
        return self.renumbered(self.tree.summed(self.tree.arrays.leaf_rows), np.intp)

    @cached_property
    def weighted_n_node_samples(self) -> np.ndarray:
        return self.renumbered(self.tree.weights())

    @cached_property
    def max_depth(self) -> int:
        return int(self.tree.depths().max())

    def compute_node_depths(self) -> np.ndarray:
        """The root's is 1, as in scikit-learn."""
        return self.renumbered(self.tree.depths() + 1, np.int64)

    def compute_feature_importances(self, normalize: bool = True) -> np.ndarray:
        gains = self.tree.importances(self.n_features)
        return gains / gains.sum() if normalize and gains.sum() > 0 else gains

    def apply(self, X: Any) -> np.ndarray:
        return self.leaves(self.model.encode(X, "Tree"))

    def predict(self, X: Any) -> np.ndarray:
        values = self.values_at(self.apply(X))
        return values[:, 0] if self.n_outputs == 1 else values

    def decision_path(self, X: Any) -> Any:
        return as_configured(self.paths_to(self.apply(X)))

    def leaves(self, matrix: Matrix, n_threads: int = 1) -> np.ndarray:
        """`apply`, for rows that the schema has already encoded."""
        return self.tree.numbers[self.model.leaves(matrix, n_threads)[:, 0]].astype(np.intp)

    def paths_to(self, leaves: np.ndarray) -> scipy.sparse.csr_array:
        """A row for each of these nodes, with a 1 for it and for each of its ancestors."""
        lengths = self.renumbered(self.tree.depths(by_split=False) + 1, np.int64)[leaves]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        nodes = np.empty(starts[-1], np.int32)
        trace_paths(self.parents, np.ascontiguousarray(leaves, np.int64), starts[1:], nodes)
        return scipy.sparse.csr_array(
            (np.ones(len(nodes), np.intp), nodes, starts), (len(leaves), self.node_count)
        )
