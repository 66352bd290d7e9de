"""Dask collections as partitions of whole rows, and the first pass over them, which agrees on a schema."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from uuid import uuid4

import dask.array
import numpy as np
from dask.task_spec import TaskRef
from distributed import Client
from tqdm import tqdm

from bosco.dask.cluster import Graph, add_task, results
from bosco.data import Schema, read_features, read_weights
from bosco.data.merging import merge_classes, merge_schemas
from bosco.fitting.training import read_task
from bosco.model import Task

SHUFFLE_TASK = re.compile("shuffle|hash-?join")  # in Dask's names for tasks


@dataclass(frozen=True)
class Partitions:
    graph: Graph
    parts: list[tuple[Any, Any, Any]]  # references to X, y and the weights, which may be None


class Survey(NamedTuple):
    """What reading the rows showed. Those of weight 0 are not counted."""

    schema: Schema
    task: Task
    lengths: list[int]  # by partition


def with_whole_rows(data: Any) -> Any:
    return data.rechunk({1: -1}) if isinstance(data, dask.array.Array) and data.ndim == 2 else data


def partition(X: Any, y: Any, sample_weight: Any) -> Partitions:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if X.ndim != 2:
        raise ValueError(f"X must be a 2D table, but it has {X.ndim} dimension(s).")
    graph, references = Graph(), list[list[Any]]()
    for name, data in {"X": X, "y": y, "sample_weight": sample_weight}.items():
        if data is None:
            references.append([None] * len(references[0]))
            continue
        # Optimised apart, X and y would each run their own copy of a join, and get its rows in two orders.
        delayed = _partitioned_like(X, data, name).to_delayed(optimize_graph=False)
        parts = delayed.ravel() if isinstance(delayed, np.ndarray) else delayed
        if references and len(parts) != len(references[0]):
            raise ValueError(
                f"X has {len(references[0])} partition(s) and {name} has {len(parts)}, so their rows cannot "
                "be paired. Take both from one Dask frame."
            )
        tasks = dict(parts[0].__dask_graph__())  # which all the parts share
        has_array = isinstance(X, dask.array.Array) or isinstance(data, dask.array.Array)
        if has_array and (earlier := _shuffles(graph)) and _shuffles(tasks) - earlier:
            raise ValueError(
                f"X and {name} each run their own join or shuffle, so their rows may come in two orders. "
                "Pass columns of one Dask frame without making arrays of them, or persist that frame first."
            )
        graph |= tasks
        references.append([TaskRef(part.key) for part in parts])
    return Partitions(graph, list(zip(*references, strict=True)))


def _shuffles(graph: Graph) -> set[str]:
    names = {key[0] if isinstance(key, tuple) else key for key in graph}
    return {name for name in map(str, names) if SHUFFLE_TASK.search(name)}


def _partitioned_like(X: Any, data: Any, name: str) -> Any:
    is_frame = dask.is_dask_collection(data) and not isinstance(data, dask.array.Array)
    if isinstance(X, dask.array.Array) and not is_frame and not np.isnan(X.shape[0]):
        data = dask.array.asarray(data)
        if data.shape[:1] == X.shape[:1]:
            data = data.rechunk({0: X.chunks[0]})
        elif not np.isnan(data.shape).any():
            raise ValueError(f"X has {X.shape[0]} rows, and {name} has the shape {data.shape}.")
    if not dask.is_dask_collection(data):
        raise TypeError(f"X is a Dask collection, so {name} must be one too, with the same partitions.")
    return with_whole_rows(data)


def survey(client: Client, forest: Any, partitions: Partitions, progress: bool) -> Survey:
    graph, name = dict(partitions.graph), f"survey-{uuid4().hex}"
    keys = [(name, number) for number in range(len(partitions.parts))]
    for key, part in zip(keys, partitions.parts, strict=True):
        add_task(graph, key, _survey_part, forest, key[1], *part)
    with closing(results(client, graph, keys)) as finished:
        found = dict(tqdm(finished, "Reading", len(keys), unit="partition", disable=not progress))
    filled = [found[key] for key in keys if found[key]]
    if not filled:
        raise ValueError("X has no rows, or none with a weight above 0.")
    return Survey(
        merge_schemas([part.schema for part in filled]),
        replace(filled[0].task, classes=merge_classes([part.task.classes for part in filled])),
        [found[key].lengths[0] if found[key] else 0 for key in keys],
    )


def _survey_part(forest: Any, number: int, X: Any, y: Any, sample_weight: Any) -> Survey | None:
    with naming_partition(number):
        rows, _ = counted_rows(X, y, sample_weight)
        if not len(rows):
            return None
        schema, _ = read_features(X, forest.categorical_features, rows)
        return Survey(schema, read_task(forest, y, X.shape[0])[0], [len(rows)])


def counted_rows(X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """The rows of a partition whose weight is above 0, and the weights of all."""
    n_rows = X.shape[0]
    for name, data in {"y": y, "sample_weight": sample_weight}.items():
        if data is not None and data.shape[0] != n_rows:
            raise ValueError(f"X has {n_rows} rows and {name} has {data.shape[0]}.")
    if sample_weight is None or not n_rows:
        return np.arange(n_rows), None
    if np.array_equal(np.ravel(sample_weight), np.zeros(n_rows)):  # a fault only in a whole table
        return np.arange(0), None
    weights = read_weights(sample_weight, n_rows)
    return np.flatnonzero(np.asarray(weights)), weights


@contextmanager
def naming_partition(number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In partition {number}: {error}") from error
