"""Predicting a Dask collection, partition by partition. Nothing runs until the result is computed."""

import sys
from typing import Any
from uuid import uuid4

import dask.array
import numpy as np
import pandas as pd  # type: ignore[import-untyped, unused-ignore]

from bosco.dask.cluster import check_versions, current_client, version_checked
from bosco.dask.partitions import with_whole_rows
from bosco.estimators.base import model_of
from bosco.model import Model


def predict(model: Any, X: Any) -> Any:
    """Predict the class or the value of each row of a Dask collection, lazily.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest.
    X : Dask array or Dask dataframe of shape (n_samples, n_features)
        The rows to predict.

    Returns
    -------
    y : Dask array, series or dataframe
        A lazy collection with the partitions of X. An array gives an array. A frame gives a series with
        its index, or a frame for several outputs.

    Examples
    --------
    >>> import bosco
    >>> import dask.array as da
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> rows = da.from_array([[1.0], [4.0]], chunks=1)
    >>> bosco.dask.predict(tree, rows).compute().tolist()
    [0, 1]
    """
    return _by_partition(model_of(model), X, as_shares=False)


def predict_proba(model: Any, X: Any) -> Any:
    """Predict the class probabilities of each row of a Dask collection, lazily.

    Parameters
    ----------
    model : estimator
        A fitted Bosco classifier with one output.
    X : Dask array or Dask dataframe of shape (n_samples, n_features)
        The rows to predict.

    Returns
    -------
    proba : Dask array or dataframe of shape (n_samples, n_classes)
        A lazy collection of probabilities, in the order of `classes_`. An array gives an array. A frame
        gives a frame with its index.

    Examples
    --------
    >>> import bosco
    >>> import dask.array as da
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> rows = da.from_array([[1.0], [4.0]], chunks=1)
    >>> bosco.dask.predict_proba(tree, rows).compute().tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    fitted = model_of(model)
    if len(fitted.classes) != 1:
        raise TypeError("bosco.dask.predict_proba needs a classifier with one output.")
    return _by_partition(fitted, X, as_shares=True)


def _by_partition(model: Model, X: Any, as_shares: bool) -> Any:
    if not dask.is_dask_collection(X) or X.ndim != 2:
        raise TypeError(
            "X must be a Dask frame or a 2D Dask array. For rows in memory, call model.predict(X)."
        )
    # One key of the graph, and not scattered: each worker fetches it once, and it outlives them all.
    held = dask.delayed(model, name=f"model-{uuid4().hex}", traverse=False)
    if client := current_client():
        check_versions(client)
        # Sent now, once, and not with each computation. Dask's advice on large graphs is to do just this.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
            held = client.persist(held)
    if not isinstance(X, dask.array.Array):
        blank = _predict_frame(X._meta, model, as_shares)
        return X.map_partitions(
            version_checked(_predict_frame), held, as_shares, meta=blank, enforce_metadata=False
        )
    X, blank = with_whole_rows(X), _predict_array(np.empty((0, X.shape[1])), model, as_shares)
    shape = {"drop_axis": 1} if blank.ndim == 1 else {"chunks": (X.chunks[0], blank.shape[1:])}
    return X.map_blocks(
        version_checked(_predict_array), held, as_shares, meta=blank, dtype=blank.dtype, **shape
    )


def _predict_array(X: Any, model: Model, as_shares: bool) -> np.ndarray:
    """On one thread, since Dask gives a partition to each of a worker's."""
    matrix = model.encode(X) if X.shape[0] else np.empty((0, model.schema.n_columns))
    return model.predict_values(matrix) if as_shares else model.predict(matrix)


def _predict_frame(X: Any, model: Model, as_shares: bool) -> Any:
    values = _predict_array(X, model, as_shares)
    if values.ndim == 1:
        return pd.Series(values, X.index, values.dtype, "prediction")
    return pd.DataFrame(values, X.index, model.classes[0] if as_shares else None, values.dtype)
