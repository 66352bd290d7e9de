"""Predicting numbers. A leaf holds one for each output, and its impurity."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import scipy.sparse

from bosco.data import read_targets
from bosco.engine.analysis import tree_passes
from bosco.engine.criteria import Criterion, diverge
from bosco.model.task import Task
from bosco.model.tree import Tree

LARGEST_TARGET = 1e300  # differences between targets must not overflow


class RegressionTree(Tree):
    def leaf_table(self) -> scipy.sparse.csr_array:
        return scipy.sparse.csr_array(self.arrays.leaf_values.reshape(-1, self.n_outputs))

    def values(self) -> np.ndarray:
        if len(self.arrays.node_values):
            return self.arrays.node_values.reshape(self.n_nodes, -1)
        means = np.empty((self.n_nodes, self.n_outputs))
        means[self.leaf_nodes()] = self.arrays.leaf_values.reshape(-1, self.n_outputs)
        tree_passes.average_up(self.arrays.nodes, self.weights(), means)
        return means

    def predictions(self) -> np.ndarray:
        return self.values()

    def _impurity_from_leaves(self) -> np.ndarray:
        """A node's impurity is its leaves', plus the gain of every split below it."""
        means, weights, masses = self.values(), self.weights(), np.zeros(self.n_nodes)
        inner = np.flatnonzero(~self.is_leaf())
        masses[self.leaf_nodes()] = self.arrays.leaf_impurity
        masses *= weights
        for side in (0, 1):
            child = self.arrays.nodes["left"][inner] + side
            terms = diverge(self.criterion.divergence, means[child], means[inner]) * self.criterion.unit
            masses[inner] += weights[child] * terms.mean(axis=1)
        tree_passes.sum_up(self.arrays.nodes, masses)
        return masses / weights

    def with_leaves_from_nodes(self, source: Self, nodes: np.ndarray) -> Self:
        return self._with_leaves(source.values()[nodes], source.impurity()[nodes])

    def with_leaves_from_rows(self, members: scipy.sparse.csr_array, y: np.ndarray) -> Self:
        totals, leaves = self.arrays.leaf_weights, members.tocsc().indices
        means = members @ y / totals[:, None]
        divergences = diverge(self.criterion.divergence, y, means[leaves]).mean(axis=1)
        return self._with_leaves(means, members @ divergences / totals * self.criterion.unit)

    def _with_leaves(self, values: np.ndarray, impurity: np.ndarray) -> Self:
        return replace(self, arrays=self.arrays._replace(leaf_values=values.ravel(), leaf_impurity=impurity))


def check_not_negative(y: np.ndarray, criterion: Criterion) -> None:
    if criterion.positive_targets and (y < 0).any():
        raise ValueError(
            f"Some value(s) of y are negative, which the {criterion.name.title()} criterion does not allow."
        )


class Regression(Task):
    """Encoded y and values are both float64, with a column for each output."""

    name, tree_class = "regression", RegressionTree

    @classmethod
    def read(cls, y: Any, n_rows: int) -> tuple[Self, np.ndarray]:
        targets = read_targets(y, n_rows)
        return cls(targets.shape[1]), targets

    def decode(self, y: np.ndarray) -> np.ndarray:
        return y[:, 0] if self.n_outputs == 1 else y

    def choose(self, values: np.ndarray) -> np.ndarray:
        return values

    def losses(self, values: np.ndarray, y: np.ndarray) -> np.ndarray:
        return ((values - y) ** 2).mean(axis=1)

    def score(self, values: np.ndarray, y: np.ndarray) -> float:
        from sklearn.metrics import r2_score  # slow to import, and most fits do not need it

        return float(r2_score(y, values))

    def targets(self, y: np.ndarray) -> scipy.sparse.csr_array:
        shifted = y - y[0]
        return scipy.sparse.csr_array((shifted - shifted.mean(axis=0)) / (np.abs(shifted).max() or 1))

    def engine_outputs(self, y: np.ndarray, criterion: Criterion) -> tuple[np.ndarray | None, np.ndarray]:
        """To find medians, the engine takes each target's rank as its label."""
        if not criterion.uses_medians:
            return None, np.ascontiguousarray(y)
        return np.argsort(np.argsort(y, axis=0), axis=0).astype(np.int32, order="C"), np.ascontiguousarray(y)

    def check(self, y: np.ndarray, criterion: Criterion) -> None:
        if np.abs(y).max() > LARGEST_TARGET:
            raise ValueError(f"y has values too large to work with, beyond {LARGEST_TARGET}. Scale it down.")
        check_not_negative(y, criterion)
        if criterion.positive_targets and not y.any():
            raise ValueError(f"Sum of y is not positive, which the {criterion.name.title()} criterion needs.")

    def oob_attributes(self, values: np.ndarray) -> dict[str, Any]:
        return {"oob_prediction_": self.decode(values)}
