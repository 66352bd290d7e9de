"""Predicting classes. A leaf holds the shares of the classes that it has, and a pure one just its class."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
import scipy.sparse

from bosco.data import read_labels
from bosco.engine.analysis import tree_passes
from bosco.engine.analysis.impurities import ClassLists, class_impurities, new_stack
from bosco.engine.constants import TIE
from bosco.engine.criteria import Criterion
from bosco.engine.nodes import MIXED, leaf_marks
from bosco.engine.threads import blocks
from bosco.model.task import Task
from bosco.model.tree import Tree, first_classes

UNSEEN = -1  # the number of a label that a model does not know
_CLASSES_AT_ONCE = 32  # keeps the memory of a pass over the nodes from growing with the classes


class ClassificationTree(Tree):
    def leaf_table(self) -> scipy.sparse.csr_array:
        return scipy.sparse.csr_array(self.leaf_lists(), (len(self.arrays.leaf_rows), self.n_values))

    def leaf_lists(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The parts of `leaf_table`: the shares, their classes, and where each leaf's start."""
        arrays = self.arrays
        most = len(arrays.leaf_rows) + len(arrays.leaf_classes)
        starts, classes, shares = np.empty_like(arrays.leaf_starts), np.empty(most, np.int32), np.empty(most)
        tree_passes.list_classes(
            arrays.nodes, arrays.leaf_starts, arrays.leaf_classes, arrays.leaf_values, starts, classes, shares
        )
        return shares[: starts[-1]], classes[: starts[-1]], starts

    def values(self) -> np.ndarray:
        if len(self.arrays.node_values):  # the first class's share
            first = self.arrays.node_values[:, None]
            return np.hstack([first, 1 - first])[:, : self.n_values]
        return self._shares(slice(None), self.weights())

    def predictions(self) -> np.ndarray:
        """Of tied classes, the first wins."""
        if len(self.arrays.node_values):
            return self.values().argmax(axis=1)[:, None]
        winners = np.zeros((self.n_nodes, self.n_outputs), np.intp)
        tied = np.where(self.is_leaf(), 1, 1 - TIE)  # an inner node's shares carry rounding
        for output in range(self.n_outputs):
            highest = np.zeros(self.n_nodes)
            for part, shares in self.share_blocks(output):
                for number, share in enumerate(shares.T, part.start):
                    wins = share * tied > highest
                    winners[wins, output], highest[wins] = number, share[wins]
        return winners

    def share_blocks(self, output: int) -> Iterator[tuple[slice, np.ndarray]]:
        """Some of an output's classes at a time, with every node's shares of them."""
        if len(self.arrays.node_values):
            yield slice(0, self.n_values), self.values()
            return
        first, weights = sum(self.n_classes[:output]), self.weights()
        for part in blocks(self.n_classes[output], _CLASSES_AT_ONCE):
            yield part, self._shares(slice(first + part.start, first + part.stop), weights)

    def _shares(self, part: slice, weights: np.ndarray) -> np.ndarray:
        by_leaf = self.leaf_table()[:, part].toarray()
        shares = self.summed(by_leaf * self.arrays.leaf_weights[:, None]) / weights[:, None]
        shares[self.leaf_nodes()] = by_leaf  # the very bits that `predict` gives
        return shares

    def _impurity_from_leaves(self) -> np.ndarray:
        leaves, impurity = ClassLists(*self.leaf_lists()), np.empty(self.n_nodes)
        order = np.empty(self.n_nodes, np.int32)
        order[self.depth_first_numbers()] = np.arange(self.n_nodes)
        nodes, divergence = self.arrays.nodes, self.criterion.divergence
        class_impurities(nodes, order, self.weights(), leaves, new_stack(leaves), divergence, impurity)
        return impurity * self.criterion.unit / self.n_outputs

    def with_leaves_from_nodes(self, source: Self, nodes: np.ndarray) -> Self:
        is_stated = len(source.arrays.node_values) > 0
        return self._with_leaf_shares(source.values()[nodes] if is_stated else _pooled_shares(source, nodes))

    def with_leaves_from_rows(self, members: scipy.sparse.csr_array, y: np.ndarray) -> Self:
        counts = (members @ _one_hot(y, self.n_classes)).sorted_indices()
        counts.data /= np.repeat(self.arrays.leaf_weights, np.diff(counts.indptr))
        return self._with_leaf_shares(counts)

    def _with_leaf_shares(self, shares: np.ndarray | scipy.sparse.csr_array) -> Self:
        listed, nodes = scipy.sparse.csr_array(shares), self.arrays.nodes.copy()
        only_classes = np.where(np.diff(listed.indptr) == 1, listed.indices[listed.indptr[:-1]], MIXED)
        nodes["threshold"][self.leaf_nodes()] = leaf_marks(only_classes)
        starts, classes = listed.indptr.astype(np.int32), listed.indices.astype(np.int32)
        arrays = self.arrays._replace(
            nodes=nodes, leaf_values=listed.data, leaf_starts=starts, leaf_classes=classes
        )
        return replace(self, arrays=arrays)


def _pooled_shares(tree: ClassificationTree, sources: np.ndarray) -> scipy.sparse.csr_array:
    """The class shares of nodes that divide all the leaves among them."""
    arrays, firsts = tree.arrays, first_classes(tree.n_classes)
    # Numbered depth first, a node's descendants follow it with no gap.
    numbers = tree.depth_first_numbers()
    order = np.argsort(numbers[sources])
    owners = order[np.searchsorted(numbers[sources[order]], numbers[tree.leaf_nodes()], "right") - 1]
    values, classes, first_entries = tree.leaf_lists()
    parts, lengths = arrays.leaf_weights / tree.weights()[sources[owners]], np.diff(first_entries)
    entries = np.repeat(owners, lengths), classes
    shares = scipy.sparse.csr_array(
        (values * np.repeat(parts, lengths), entries), (len(sources), tree.n_values)
    )
    # Rounding must not choose among tied classes, nor make a pure leaf's share other than 1.
    rows = np.repeat(np.arange(len(sources)), np.diff(shares.indptr))
    groups = rows * tree.n_outputs + np.searchsorted(firsts, shares.indices, "right")
    _, starts, sizes = np.unique(groups, return_index=True, return_counts=True)
    highest = np.repeat(np.where(sizes == 1, 1, np.maximum.reduceat(shares.data, starts)), sizes)
    is_tied = (shares.data >= highest * (1 - TIE)) & ~tree.is_leaf()[sources][rows]
    shares.data[is_tied] = highest[is_tied]
    return shares


def _one_hot(y: np.ndarray, n_classes: tuple[int, ...]) -> scipy.sparse.csr_array:
    entries = np.ones(y.size), (y + first_classes(n_classes)).ravel(), np.arange(len(y) + 1) * y.shape[1]
    return scipy.sparse.csr_array(entries, (len(y), sum(n_classes)))


class Classification(Task):
    """Encoded y numbers each output's classes from 0. Values are all outputs' probabilities, side by side."""

    name, tree_class = "classification", ClassificationTree

    @classmethod
    def read(cls, y: Any, n_rows: int) -> tuple[Self, np.ndarray]:
        classes, encoded = read_labels(y, n_rows)
        return cls(len(classes), classes), encoded

    def translate(self, source: Task, y: np.ndarray, refusal: str | None = None) -> np.ndarray:
        """Without a `refusal`, a label that is not among the classes becomes UNSEEN."""
        y = y.copy()
        for output, (labels, classes) in enumerate(zip(source.classes, self.classes, strict=True)):
            numbers = {label: number for number, label in enumerate(classes.tolist())}
            if refusal and (new := [label for label in labels.tolist() if label not in numbers]):
                raise ValueError(f"{refusal}: {new}.")
            y[:, output] = np.array([numbers.get(label, UNSEEN) for label in labels.tolist()])[y[:, output]]
        return y

    def decode(self, y: np.ndarray) -> np.ndarray:
        labels = [classes.take(numbers) for classes, numbers in zip(self.classes, y.T, strict=True)]
        if len(labels) == 1:
            return labels[0]
        if len({column.dtype.kind for column in labels}) > 1:  # or NumPy would turn numbers into text
            labels = [column.astype(object) for column in labels]
        return np.stack(labels, axis=1)

    def choose(self, values: np.ndarray) -> np.ndarray:
        return np.array([shares.argmax(axis=1) for shares in self.by_output(values)]).T

    def losses(self, values: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (self.choose(values) != y).mean(axis=1)

    def score(self, values: np.ndarray, y: np.ndarray) -> float:
        return float(np.mean(self.losses(values, y) == 0))

    def targets(self, y: np.ndarray) -> scipy.sparse.csr_array:
        return _one_hot(y, self.n_classes)

    def engine_outputs(self, y: np.ndarray, criterion: Criterion) -> tuple[np.ndarray, None]:
        return np.ascontiguousarray(y + first_classes(self.n_classes), np.int32), None

    def oob_attributes(self, values: np.ndarray) -> dict[str, Any]:
        shares = np.zeros((len(values), max(self.n_classes), self.n_outputs))
        for output, table in enumerate(self.by_output(values)):
            shares[:, : table.shape[1], output] = table
        return {"oob_decision_function_": shares[:, :, 0] if self.n_outputs == 1 else shares}

    def attributes(self) -> dict[str, Any]:
        if self.n_outputs == 1:
            return super().attributes() | {"classes_": self.classes[0], "n_classes_": len(self.classes[0])}
        return super().attributes() | {"classes_": self.classes, "n_classes_": np.array(self.n_classes)}
