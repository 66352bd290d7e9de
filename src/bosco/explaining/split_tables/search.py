"""A node's search for a split, done again: what each column offers, what the limits allow, and each gain."""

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
from bosco.explaining.split_tables.impurities import Groups, Prefixes, Scorer, Sides

SCORES = ("threshold", "n_left", "n_right", "impurity_left", "impurity_right", "impurity", "gain")


@dataclass(frozen=True)
class Search:
    """`tree` is the fitted estimator, and `scorer` has the rows of one of its nodes."""

    tree: Any
    scorer: Scorer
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
            yield from level_splits(index, column, values, self.scorer, self.tree.multiway, positions)

    @cached_property
    def _fewest_rows(self) -> int:
        """In a leaf. As a fraction, it is of the rows that the tree, or its forest, counted."""
        least, bag = self.tree.min_samples_leaf, getattr(self.tree, "_bag", None)
        if isinstance(least, Integral):
            return int(least)
        if bag is None:
            return math.ceil(least * self.tree.tree_.n_node_samples[0])
        return math.ceil(least * (bag.n_given if bag.rows is None else len(bag.rows)))

    def _may_be_leaves(self, sets: Prefixes | Groups, sides: Sides) -> np.ndarray:
        tree, allowed = self.tree, sides.rows >= self._fewest_rows
        if tree.min_weight_fraction_leaf:
            total = tree.tree_.weighted_n_node_samples[0]
            allowed &= sides.weight >= tree.min_weight_fraction_leaf * total - TIE * self.scorer.weights.sum()
        if self.scorer.criterion.models_counts:
            for amounts in self.scorer.targets():
                allowed &= (sets.add(amounts) > 0) | (not amounts.any())
        return allowed

    def score(self, candidates: Candidates) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Which of the candidates are allowed, and the table's numbers for those."""
        total, left = self.scorer.weights.sum(), self.scorer.score(candidates.left)
        allowed, spread = self._may_be_leaves(candidates.left, left), None
        if candidates.right is None:
            allowed, spread = np.array([allowed.all()]), _entropy(left.weight[:, None] / total)
            others = np.average(left.impurity[1:], weights=left.weight[1:], keepdims=True)
            right = Sides(left.rows[1:].sum(keepdims=True), left.weight[1:].sum(keepdims=True), others)
            left = Sides(*(field[:1] for field in left))
        else:
            right = self.scorer.score(candidates.right)
            allowed &= self._may_be_leaves(candidates.right, right)
        mean = (left.weight * left.impurity + right.weight * right.impurity) / total
        gain = self.impurity - mean
        gain[gain < 1e-13 * self.impurity] = 0
        columns = (candidates.thresholds, left.rows, right.rows, left.impurity, right.impurity, mean, gain)
        numbers = dict(zip(SCORES, columns, strict=True))
        if self.by_ratio:
            spread = _entropy(np.array([left.weight, right.weight]) / total) if spread is None else spread
            numbers["gain_ratio"] = gain / spread
        places = np.flatnonzero(allowed)
        return places, numbers if allowed.all() else {name: array[places] for name, array in numbers.items()}


def _entropy(shares: np.ndarray) -> np.ndarray:
    return -xlogy(shares, shares).sum(axis=0) / np.log(2)
