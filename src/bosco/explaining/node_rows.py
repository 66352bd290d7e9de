"""The user's rows as a fitted tree sees them, and which of them reach a node."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse

from bosco.data import EncodedTable, Matrix, Schema, read_weights, spelling_unchecked
from bosco.data.table import InputTable, frame_or_array, label_texts
from bosco.explaining.display.naming import own_names
from bosco.explaining.display.outcomes import Outcomes
from bosco.fitting.training import with_class_weights
from bosco.model import UNSEEN, Model, TreeView
from bosco.model.chunks import dense_rows


def column_values(matrix: Matrix, index: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    column = matrix[:, index] if isinstance(matrix, np.ndarray) else matrix[:, [index]].toarray()[:, 0]
    return np.ascontiguousarray(column[rows], np.float64)


def check_node(view: TreeView, node: Any) -> None:
    if not isinstance(node, Integral) or not 0 <= int(node) < view.node_count:
        raise ValueError(f"There is no node {node!r}: this tree's nodes are 0 to {view.node_count - 1}.")
    split = int(node)
    while view.continues[split]:
        split = view.parents[split]
    if split != node:
        raise ValueError(f"Node {node} is only a part of the multiway question at node {split}.")


@dataclass(frozen=True)
class NodeRows:
    view: TreeView
    matrix: Matrix
    y: np.ndarray  # rows x outputs: class numbers, or targets
    weights: np.ndarray
    leaves: np.ndarray

    def rows_at(self, node: int) -> np.ndarray:
        """The positions of the rows that reach a node and weigh more than 0."""
        view, below, level = self.view, np.zeros(self.view.node_count, bool), np.array([node])
        while len(level):
            below[level] = True
            level = np.concatenate([view.children_left[level], view.children_right[level]])
            level = level[level > 0]
        return np.flatnonzero(below[self.leaves] & (self.weights > 0))


def read_node_rows(tree: Any, X: Any, y: Any, sample_weight: Any = None) -> NodeRows:
    """The rows, with the weights that `fit` gave them. In a forest's tree, those are its bootstrap counts."""
    view, outcomes = tree.tree_, Outcomes(tree)
    with spelling_unchecked():
        matrix = view.model.schema.encode(X, type(tree).__name__)
    n_rows, bag = matrix.shape[0], outcomes.bag
    outputs = view.model.task.encode(y, n_rows)
    if view.model.classes and (is_unseen := (outputs == UNSEEN).any(axis=1)).any():
        raise ValueError(f"y has a label that the model never saw, first in row {is_unseen.argmax()}.")
    weights = read_weights(sample_weight, n_rows)
    if bag and bag.sampler and bag.n_given == n_rows:
        weights = bag.counts().astype(np.float64)
    elif view.model.classes:
        weights = with_class_weights(tree, view.model.classes, outputs, weights)
    if bag and outcomes.unit == "weight" and outcomes.has_counts and view.n_outputs == 1:
        # A tree does not store its forest's class weights, so recover them from its root's counts.
        labels, wanted = outputs[:, 0], outcomes.counts(0)
        found = np.bincount(labels, weights, len(wanted))
        weights = (wanted / np.where(found > 0, found, 1))[labels] * (1 if weights is None else weights)
    leaves, by_columns = view.leaves(matrix), matrix if isinstance(matrix, np.ndarray) else matrix.tocsc()
    return NodeRows(view, by_columns, outputs, np.ones(n_rows) if weights is None else weights, leaves)


def read_row(model: Model, row: Any) -> np.ndarray:
    """One row as the model reads it: 1 x columns."""
    schema = model.schema
    if hasattr(row, "keys") and getattr(row, "ndim", 1) == 1:
        row = _in_order(schema, dict(row.items()))
    if scipy.sparse.issparse(row):
        row = row.reshape(1, -1) if row.ndim == 1 else row
    elif not isinstance(row, EncodedTable) and len(frame_or_array(row, "row").shape) == 1:
        row = np.array([list(row)], object)
    if isinstance(row, np.ndarray) and schema.names:  # values in order, which need no warning about names
        described = tuple((index, schema.column(index)) for index in range(schema.n_columns))
        schema = replace(schema, names=None, described=described)
    matrix = replace(model, schema=schema).encode(row)
    if matrix.shape[0] != 1:
        raise ValueError(f"Expected one row, but got {matrix.shape[0]}. Pick one, as in X[:1].")
    return dense_rows(matrix, np.arange(1))


def _in_order(schema: Schema, row: Mapping[Any, Any]) -> list[Any]:
    names, values = own_names(schema), list(row.values())
    has_text = any(isinstance(name, str) for name in row)
    if schema.names is None and (not has_text or row.keys() >= set(schema.labels or [None])):
        labelled = InputTable(np.empty((1, len(row))), labels=label_texts(row))
        return [values[index] for index in schema.find_columns(labelled, "the model")]
    if absent := [name for name in names if name not in row]:
        raise ValueError(f"The row lacks the columns {absent}. Give None for a value that is missing.")
    return [row[name] for name in names]
