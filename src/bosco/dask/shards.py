"""The second pass: dealing rows into shards, and ranking each shard.

Rows are dealt like cards. Each round takes as many consecutive rows as there are shards, and gives one to
each shard, in an order drawn from the seed and the round's number. So shards are equal to within a row, each
has an even part of every range of rows in a sorted table, and none depends on partitions or workers.
"""

from itertools import accumulate, pairwise
from operator import getitem
from typing import Any, TypeAlias
from uuid import uuid4

import numpy as np
import scipy.sparse
from dask.task_spec import Task

from bosco.dask.cluster import Graph, add_task
from bosco.dask.partitions import Partitions, Survey, counted_rows, naming_partition
from bosco.data import Matrix, spelling_unchecked
from bosco.fitting.backends import forest_factory
from bosco.fitting.factory import TreeFactory
from bosco.fitting.training import make_training, with_class_weights
from bosco.model.chunks import by_rows

# What one partition gives one shard: X, y and weights.
Piece: TypeAlias = tuple[Matrix, np.ndarray, np.ndarray | None]
CHANGED = "The collection gave other rows when it was read a second time"


def deal(seed: int, start: int, stop: int, n_shards: int) -> np.ndarray:
    """The shard of each row from position `start` of the table up to `stop`."""
    first_round, last_round = start // n_shards, -(-stop // n_shards)
    stream = np.random.PCG64(seed).advance(first_round * n_shards)  # one number for each position
    draws = stream.random_raw((last_round - first_round, n_shards))
    return np.argsort(draws, axis=1, kind="stable").ravel()[start % n_shards :][: stop - start]


def plan_shards(
    forest: Any, partitions: Partitions, surveyed: Survey, n_shards: int, seed: int
) -> tuple[Graph, list[Any]]:
    """A graph, and a reference to each shard's factory. Dask can compute any of it again."""
    graph, token, pieces = dict(partitions.graph), uuid4().hex, [list[Any]() for _ in range(n_shards)]
    agreed = add_task(graph, f"agree-{token}", Survey, surveyed.schema, surveyed.task, [])  # sent once
    spans = pairwise(accumulate(surveyed.lengths, initial=0))
    for number, (part, (start, stop)) in enumerate(zip(partitions.parts, spans, strict=True)):
        if start == stop:
            continue
        place = number, range(start, stop), n_shards, seed
        dealt = add_task(graph, (f"deal-{token}", number), _deal_partition, forest, agreed, *place, *part)
        for shard, shard_pieces in enumerate(pieces):
            key = f"piece-{token}", shard, number
            graph[key] = Task(key, getitem, dealt, shard)
            shard_pieces.append(graph[key].ref())
    # Two tasks, so that a shard's pieces are freed before its ranks are made.
    factories = []
    for shard, shard_pieces in enumerate(pieces):
        joined = add_task(graph, (f"join-{token}", shard), _join, *shard_pieces)
        factories.append(add_task(graph, (f"rank-{token}", shard), _rank, forest, agreed, joined))
    return graph, factories


def _deal_partition(
    forest: Any,
    agreed: Survey,
    number: int,
    span: range,
    n_shards: int,
    seed: int,
    X: Any,
    y: Any,
    weights: Any,
) -> list[Piece]:
    with naming_partition(number):
        rows, weights = counted_rows(X, y, weights)
        if len(rows) != len(span):
            raise ValueError(f"{CHANGED}: {len(rows)} in place of {len(span)}.")
        with spelling_unchecked():
            matrix = _narrowed(by_rows(agreed.schema.encode(X)))
        found, y = agreed.task.read(y, X.shape[0])
        y = agreed.task.translate(found, y, f"{CHANGED}, with new classes")
    shards = deal(seed, span.start, span.stop, n_shards)
    ends = np.bincount(shards, minlength=n_shards).cumsum()
    hands = np.split(rows[np.argsort(shards, kind="stable")], ends[:-1])
    return [(matrix[hand], y[hand], None if weights is None else weights[hand]) for hand in hands]


def _narrowed(matrix: Matrix) -> Matrix:
    """Half the bytes to move, where no value changes."""
    if not isinstance(matrix, np.ndarray) or matrix.itemsize <= 4:
        return matrix
    with np.errstate(over="ignore"):
        narrow = matrix.astype(np.float32)
    return narrow if ((narrow == matrix) | np.isnan(narrow)).all() else matrix


def _join(*pieces: Piece) -> Piece:
    matrices, outputs, weights = zip(*pieces, strict=True)
    is_sparse = any(map(scipy.sparse.issparse, matrices))
    matrix = scipy.sparse.vstack(matrices, "csr") if is_sparse else np.concatenate(matrices)
    return matrix, np.concatenate(outputs), None if weights[0] is None else np.concatenate(weights)


def _rank(forest: Any, agreed: Survey, shard: Piece) -> TreeFactory:
    matrix, y, weights = shard
    weights = with_class_weights(forest, agreed.task.classes, y, weights)
    return forest_factory(forest, make_training(forest, agreed.schema, agreed.task, matrix, y, weights), 1)
