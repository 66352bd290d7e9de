"""`shap_values`: how much each column moved each row's prediction away from the mean."""

import importlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bosco.cores import thread_count
from bosco.data import Column, Matrix, Schema
from bosco.engine.analysis.shapley import BLOCK_ROWS, add_shapley_values
from bosco.engine.threads import parallel_loop
from bosco.estimators.base import model_of
from bosco.explaining.display.naming import own_names
from bosco.model import Model
from bosco.model.chunks import CHUNK_CELLS, by_rows, even_chunks, read_chunks

CHUNK_ROWS = 2048  # a chunk's credits stay in the cache


@dataclass(frozen=True, eq=False)
class ShapValues:
    """`base_values + values.sum(axis=1)` is `predict_proba` for a classifier, and else `predict`."""

    values: np.ndarray
    """Rows x columns, then x classes or x outputs. Several outputs' classes lie side by side."""
    base_values: np.ndarray
    """For each row, the model's mean prediction over the rows that its trees were grown on."""
    feature_names: list[str]
    output_names: list[str] | None
    """The names along the last axis of `values`, if it has three."""
    _schema: Schema = field(repr=False)
    _matrix: Matrix = field(repr=False)

    def to_shap(self) -> Any:
        """A `shap.Explanation`, for that package's plots. Categories and dates show as they were given."""
        matrix, described = self._matrix, self._schema.described
        data = (matrix if isinstance(matrix, np.ndarray) else matrix.toarray()).astype(float)
        shown: Any = data.astype(object) if described else None
        for index, column in described:
            if column.kind != "number":
                shown[:, index] = _as_given(column, data[:, index])
        return importlib.import_module("shap").Explanation(
            self.values,
            self.base_values,
            data,
            display_data=shown,
            feature_names=self.feature_names,
            output_names=self.output_names,
        )


def _as_given(column: Column, values: np.ndarray) -> np.ndarray:
    numbers, places = np.unique(values, return_inverse=True)
    texts = ["missing" if np.isnan(number) else str(column.decode(number)) for number in numbers]
    return np.array(texts, object)[places]


def shap_values(model: Any, X: Any) -> ShapValues:
    """Compute the exact path-dependent TreeSHAP values of a tree or a forest.

    A column that is left out is averaged over, by the training weight that took each branch.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest.
    X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
        The rows to explain.

    Returns
    -------
    result : ShapValues
        Shaped as in the `shap` package. `base_values + values.sum(axis=1)` is `predict_proba` for a
        classifier, and `predict` for a regressor.

        - `values`: of shape (n_samples, n_features), with a third axis for classes or several outputs.
        - `base_values`: for each row, the model's mean prediction over its training rows.
        - `feature_names`, `output_names`: the names along the second axis, and along any third.
        - `to_shap()`: the same as a `shap.Explanation`, for that package's plots.

    Examples
    --------
    >>> import bosco
    >>> tree = bosco.DecisionTreeRegressor().fit([[1, 0], [2, 0]], [10.0, 20.0])
    >>> result = bosco.shap_values(tree, [[2, 0]])
    >>> result.base_values.tolist(), result.values.round(6).tolist()
    ([15.0], [[5.0, 0.0]])
    """
    fitted = model_of(model)
    schema, matrix = fitted.schema, fitted.encode(X, type(model).__name__)
    values, means = shapley_values_of(fitted, by_rows(matrix), thread_count(model.n_jobs))
    base_values, outputs = np.tile(means, (len(values), 1)), _output_names(fitted.member(0))
    if outputs is None:
        values, base_values = values[:, :, 0], base_values[:, 0]
    return ShapValues(values, base_values, own_names(schema), outputs, schema, matrix.copy())


def _output_names(model: Model) -> list[str] | None:
    if model.n_outputs == 1:
        return [str(label) for label in model.classes[0]] if model.classes else None
    if model.classes:
        return [f"y{output}: {label}" for output, labels in enumerate(model.classes) for label in labels]
    return [f"y{output}" for output in range(model.n_outputs)]


def shapley_values_of(model: Model, matrix: Matrix, n_threads: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows x columns x values, and the mean raw prediction. Threads share rows, so sums keep one order."""
    (n_rows, width), forest = matrix.shape, model.packed
    values, means = np.empty((n_rows, width, forest.n_sums)), np.empty(forest.n_sums)
    mirrored = model.trees[0].n_classes == (2,)  # what one class gains, the other loses
    chunks = even_chunks(n_rows, max(BLOCK_ROWS, min(CHUNK_ROWS, CHUNK_CELLS // values[0].size)), n_threads)

    def explain_chunks(jobs: Iterator[slice], stop: np.ndarray) -> None:
        for rows, chunk in read_chunks(matrix, jobs, len(model.trees)):
            credits = np.zeros((-(-chunk.n_rows // BLOCK_ROWS), forest.n_sums, width, BLOCK_ROWS))
            sums = np.zeros(forest.n_sums)
            for tree, packed in zip(model.trees, forest.trees, strict=True):
                if stop[0]:
                    return
                weights = tree.arrays.leaf_weights
                sums += add_shapley_values(forest, packed, weights, chunk, int(mirrored), credits, stop)
            if mirrored:
                credits[:, 0] -= credits[:, 1]
            credits /= len(model.trees)
            values[rows] = credits.transpose(0, 3, 2, 1).reshape(-1, width, forest.n_sums)[: chunk.n_rows]
            means[:] = sums / len(model.trees)

    parallel_loop(explain_chunks, chunks, n_threads, brief=False)
    return values, model.combination.raw(means)
