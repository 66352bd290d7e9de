"""A quantile regression forest: the training targets in its leaves, and what they say of new rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bosco.data import Matrix
from bosco.engine.analysis.quantiles import UNSEEN, LeafTargets, find_heads, new_rank_weights, read_quantiles
from bosco.engine.predicting.traversal import new_traversal
from bosco.engine.threads import parallel_loop
from bosco.model.chunks import by_rows, even_chunks, read_chunks, rows_at_once
from bosco.model.intervals import Calibration
from bosco.model.model import Model
from bosco.model.tree import Tree

CHUNK_TRAVERSALS = 1 << 21  # rows times trees
_SHAPE_LEVELS = np.linspace(0.05, 0.95, 10)


@dataclass(frozen=True, eq=False)
class Quantiles:
    """What `quantiles=True` keeps."""

    trees: list[Tree]  # the very ones that all this describes
    held: LeafTargets
    calibration: Calibration | None  # None if no row is out of bag

    def at(self, levels: Any, model: Model, matrix: Matrix, n_threads: int) -> np.ndarray:
        given = np.asarray(levels)
        if given.dtype.kind not in "iuf" or given.ndim > 1 or not ((given >= 0) & (given <= 1)).all():
            raise ValueError(f"quantiles must be a number from 0 to 1, or a list of them; got {levels!r}.")
        rising, places = np.unique(given.astype(np.float64), return_inverse=True)
        return _quantiles(self.held, rising, model, matrix, n_threads)[:, places]

    def interval(self, coverage: float, model: Model, matrix: Matrix, n_threads: int) -> np.ndarray:
        if self.calibration is None:
            raise ValueError(
                "Intervals are calibrated on out-of-bag rows, and this forest has none. "
                "Fit it with bootstrap=True, or use predict_quantiles."
            )
        reach = self.calibration.reach(coverage)
        centres, spreads = centres_and_spreads(self.held, model, matrix, n_threads)
        scales = self.calibration.scales_of(model.schema, matrix, spreads, n_threads)
        ends = centres[:, None] + scales[:, None] * reach
        return np.maximum(ends, 0) if self.held.targets[0] >= 0 else ends  # no negative price or count


def centres_and_spreads(
    held: LeafTargets, model: Model, matrix: Matrix, n_threads: int, in_bag: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's centre and spread: the mean of its quantiles, and their mean distance from it."""
    quantiles = _quantiles(held, _SHAPE_LEVELS, model, matrix, n_threads, in_bag)
    centres = quantiles[:, 0] + (quantiles - quantiles[:, :1]).mean(axis=1)  # exact where all are equal
    return centres, np.abs(quantiles - centres[:, None]).mean(axis=1)


def _quantiles(
    held: LeafTargets,
    levels: np.ndarray,
    model: Model,
    matrix: Matrix,
    n_threads: int,
    in_bag: np.ndarray | None = None,
) -> np.ndarray:
    """Rows x levels. With `in_bag`, trees x rows, only trees that left a row out see it: NaN if none."""
    n_rows, n_trees, source = matrix.shape[0], len(model.trees), by_rows(matrix)
    chunks = even_chunks(n_rows, min(rows_at_once(source, n_trees), CHUNK_TRAVERSALS // n_trees), n_threads)
    out, forest = np.full((n_rows, len(levels)), np.nan), model.packed

    def read(jobs: Iterator[slice], stop: np.ndarray) -> None:
        by_rank = new_rank_weights(len(held.targets))
        for rows, chunk in read_chunks(source, jobs, n_trees):
            skipped = np.empty(0, np.uint8) if in_bag is None else np.ascontiguousarray(in_bag[:, rows])
            found = np.full((chunk.n_rows, n_trees), UNSEEN, np.int32)
            find_heads(forest, held, chunk, skipped, new_traversal(forest, chunk), found)
            read_quantiles(held, found, levels, by_rank, stop, out[rows])

    parallel_loop(read, chunks, n_threads, brief=n_rows == 1)
    return out
