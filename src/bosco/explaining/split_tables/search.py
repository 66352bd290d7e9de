"""A node's split search, repeated in NumPy: the candidates, which the limits allow, and their gains."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import xlogy

from bosco.engine.constants import TIE
from bosco.explaining.split_tables.candidates import Candidates, level_splits, number_splits
from bosco.explaining.split_tables.impurities import Groups, NodeTargets, Prefixes, Sides

SCORES = ("threshold", "n_left", "n_right", "impurity_left", "impurity_right", "impurity", "gain")


@dataclass(frozen=True)
class SplitEvaluator:
    """`tree` is the fitted estimator, and `targets` are those of one of its nodes."""

    tree: Any
    targets: NodeTargets
    impurity: float  # of the node

    @property
    def by_ratio(self) -> bool:
        return self.tree.criterion == "gain_ratio"

    def candidates(self, index: int, values: np.ndarray) -> Iterator[Candidates]:
        column, arrays = self.tree.tree_.model.schema.column(index), self.tree.tree_.tree.arrays
        if column.kind != "category":
            yield from number_splits(index, column, values)
        elif column.name not in self.tree.set_aside_:
            start = arrays.order_starts[index]
            positions = arrays.order_positions[start:][: len(column.levels)] if start >= 0 else None
            yield from level_splits(index, column, values, self.targets, self.tree.multiway, positions)

    @cached_property
    def _min_leaf_rows(self) -> int:
        """`min_samples_leaf` as a count. A fraction is of the training rows of the tree, or of its forest."""
        least, bag = self.tree.min_samples_leaf, getattr(self.tree, "_bag", None)
        if isinstance(least, Integral):
            return int(least)
        if bag is None:
            return math.ceil(least * self.tree.tree_.n_node_samples[0])
        return math.ceil(least * (bag.n_given if bag.rows is None else len(bag.rows)))

    def _may_be_leaves(self, sets: Prefixes | Groups, sides: Sides) -> np.ndarray:
        tree, allowed = self.tree, sides.rows >= self._min_leaf_rows
        if tree.min_weight_fraction_leaf:
            total = tree.tree_.weighted_n_node_samples[0]
            slack = TIE * self.targets.weights.sum()
            allowed &= sides.weight >= tree.min_weight_fraction_leaf * total - slack
        if self.targets.criterion.positive_targets:
            for amounts in self.targets.summands():
                allowed &= (sets.add(amounts) > 0) | (not amounts.any())
        return allowed

    def score(self, candidates: Candidates) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Which of the candidates are allowed, and the table's numbers for those."""
        total, left = self.targets.weights.sum(), self.targets.sides(candidates.left)
        allowed, split_info = self._may_be_leaves(candidates.left, left), None
        if candidates.right is None:
            allowed, split_info = np.array([allowed.all()]), _entropy(left.weight[:, None] / total)
            others = np.average(left.impurity[1:], weights=left.weight[1:], keepdims=True)
            right = Sides(left.rows[1:].sum(keepdims=True), left.weight[1:].sum(keepdims=True), others)
            left = Sides(*(field[:1] for field in left))
        else:
            right = self.targets.sides(candidates.right)
            allowed &= self._may_be_leaves(candidates.right, right)
        mean = (left.weight * left.impurity + right.weight * right.impurity) / total
        gain = self.impurity - mean
        gain[gain < TIE * self.impurity] = 0
        columns = (candidates.thresholds, left.rows, right.rows, left.impurity, right.impurity, mean, gain)
        numbers = dict(zip(SCORES, columns, strict=True))
        if self.by_ratio:
            if split_info is None:
                split_info = _entropy(np.array([left.weight, right.weight]) / total)
            numbers["gain_ratio"] = gain / split_info
        places = np.flatnonzero(allowed)
        return places, numbers if allowed.all() else {name: array[places] for name, array in numbers.items()}


def _entropy(shares: np.ndarray) -> np.ndarray:
    return -xlogy(shares, shares).sum(axis=0) / np.log(2)
