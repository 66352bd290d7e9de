"""The user's rows as a fitted tree sees them, and which of them reach a node."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from bosco.data import Matrix
from bosco.engine.memory import Span
from bosco.estimators.training import balancing_weights, read_training
from bosco.explaining.outcomes import Outcomes
from bosco.model import TreeView


def column_values(matrix: Matrix, index: int, rows: Span | slice = slice(None)) -> Span:
    column = matrix[:, index] if isinstance(matrix, np.ndarray) else matrix[:, [index]].toarray()[:, 0]
    return np.ascontiguousarray(column[rows], np.float64)


def check_node(view: TreeView, node: Any) -> None:
    if not isinstance(node, Integral) or not 0 <= int(node) < view.node_count:
        raise ValueError(f"There is no node {node!r}: this tree's nodes are 0 to {view.node_count - 1}.")
    question = int(node)
    while view.continues[question]:
        question = view.parents[question]
    if question != node:
        raise ValueError(f"Node {node} is only a part of the multiway question at node {question}.")


@dataclass(frozen=True)
class Sample:
    view: TreeView
    matrix: Matrix
    y: Span  # rows x outputs: class numbers, or targets
    weights: Span
    leaves: Span

    def rows_at(self, node: int) -> Span:
        """The positions of the rows with a weight that pass through a node."""
        view, below, level = self.view, np.zeros(self.view.node_count, bool), np.array([node])
        while len(level):
            below[level] = True
            level = np.concatenate([view.children_left[level], view.children_right[level]])
            level = level[level > 0]
        return np.flatnonzero(below[self.leaves] & (self.weights > 0))


def read_sample(tree: Any, X: Any, y: Any, sample_weight: Any = None, as_drawn: bool = True) -> Sample:
    """`as_drawn` gives a forest's member the weights of its own bootstrap, if these can be its rows."""
    view, outcomes = tree.tree_, Outcomes(tree)
    drawn = outcomes.bag is not None and outcomes.bag.bootstrap is not None and as_drawn
    data = read_training(tree, X, y, None if drawn else sample_weight, view.model)
    weights = np.ones(data.n_rows) if data.weights is None else data.weights
    if drawn and outcomes.bag and outcomes.bag.n_given == data.n_rows:
        weights = outcomes.bag.counts().astype(np.float64)
        if outcomes.unit == "weight":  # class_weight="balanced_subsample"
            weights *= balancing_weights(data.y, weights)
    matrix = data.matrix if isinstance(data.matrix, np.ndarray) else data.matrix.tocsc()
    return Sample(view, matrix, data.y, weights, view.leaves(data.matrix))
