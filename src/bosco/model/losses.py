"""What every node of a tree would get wrong as a leaf, and from that the error of nested subtrees."""

from dataclasses import dataclass

import numpy as np

from bosco.data import Matrix
from bosco.engine.analysis import pruning
from bosco.engine.constants import NONE
from bosco.engine.criteria import Criterion
from bosco.engine.nodes import leaf_numbers
from bosco.model.classification import ClassificationTree
from bosco.model.model import Model
from bosco.model.tree import Tree


@dataclass(frozen=True)
class NodeLosses:
    """Rows to score trees on. Classifiers count wrong labels, and regressors use their criterion's loss."""

    criterion: Criterion
    y: np.ndarray  # rows x outputs, divided by `unit`
    weights: np.ndarray  # they add up to 1
    unit: float  # a power of two that keeps squared losses within a float

    @classmethod
    def of(cls, tree: Tree, y: np.ndarray, weights: np.ndarray | None) -> "NodeLosses":
        unit = 1.0 if tree.criterion.classifies else float(np.ldexp(1.0, np.frexp(np.abs(y).max())[1]))
        weights = np.ones(len(y)) if weights is None else weights / weights.max()
        return cls(tree.criterion, np.ascontiguousarray(y / unit), weights / weights.sum(), unit)

    def by_node(self, model: Model, matrix: Matrix, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Nodes x moments of the loss, over some of the rows. `matrix` holds just those."""
        (tree,), leaves = model.trees, model.leaves(matrix)
        moments, predictions = np.zeros((tree.n_nodes, pruning.N_MOMENTS)), tree.predictions() / self.unit
        divergence = NONE if self.criterion.classifies else self.criterion.divergence
        y, weights = self.y[rows], self.weights[rows]
        pruning.add_losses(divergence, tree.parents(), predictions, leaves, y, weights, moments)
        if self.criterion.positive_targets and not np.isfinite(moments).all():
            raise ValueError(
                f"The {self.criterion.name.title()} deviance of the held-out rows is infinite: the tree "
                "saw only zeros in y, and they have more. y needs more values above 0."
            )
        return moments

    def brier_by_node(self, model: Model, matrix: Matrix, rows: np.ndarray) -> np.ndarray:
        """The same for half the Brier score. Several outputs count as if their losses went together."""
        (tree,), y, weights = model.trees, self.y[rows].astype(np.intp), self.weights[rows]
        assert isinstance(tree, ClassificationTree)
        leaves = leaf_numbers(tree.arrays.nodes["threshold"][model.leaves(matrix)[:, 0]])
        moments, n_leaves = np.zeros((tree.n_nodes, pruning.N_MOMENTS)), len(tree.arrays.leaf_rows)
        for output in range(tree.n_outputs):
            # A row's loss is `base - p`, with p the node's share of its class. These are sums over the rows.
            base, (w, wp, ww, wwp, wwpp) = np.full(tree.n_nodes, 0.5), np.zeros((5, tree.n_nodes))
            for part, shares in tree.share_blocks(output):
                own, width = (y[:, output] >= part.start) & (y[:, output] < part.stop), shares.shape[1]
                cells = leaves[own] * width + y[own, output] - part.start
                once, twice = (
                    tree.summed(
                        np.bincount(cells, weights[own] ** power, n_leaves * width)
                        .reshape(-1, width)
                        .astype(float)
                    )
                    for power in (1, 2)
                )
                base += np.vecdot(shares, shares) / 2
                w, wp = w + once.sum(axis=1), wp + np.vecdot(once, shares)
                ww, wwp, wwpp = (
                    ww + twice.sum(axis=1),
                    wwp + np.vecdot(twice, shares),
                    wwpp + np.vecdot(twice, shares**2),
                )
            moments += np.c_[base * w - wp, base * ww - wwp, base**2 * ww - 2 * base * wwp + wwpp]
        return moments / tree.n_outputs

    def errors(self, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean loss and its standard error, from moments over all the rows."""
        mean, cross, square = moments.T
        variance = square - 2 * mean * cross + mean**2 * (self.weights @ self.weights)
        errors = np.array([np.maximum(mean, 0), np.sqrt(np.maximum(variance, 0))])
        for _ in range(self.criterion.degree):  # the unit's square could overflow
            errors *= self.unit
        mean, std_error = errors
        return mean, std_error


def by_step(tree: Tree, steps: np.ndarray, n_steps: int, by_node: np.ndarray) -> np.ndarray:
    """Sums over the leaves of ever smaller subtrees. `steps` has the first in which a node does not split."""
    ends = np.append(n_steps, steps[tree.parents()[1:]])
    used = np.flatnonzero(steps < ends)
    starts, ends = steps[used], ends[used]
    changes = [
        np.bincount(starts, column, n_steps + 1) - np.bincount(ends, column, n_steps + 1)
        for column in by_node[used].T
    ]
    return np.cumsum(changes, axis=1).T[:n_steps]
