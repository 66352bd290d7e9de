"""A quantile regression forest: the training targets in its leaves, and what they say of new rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

from bosco.data import Matrix
from bosco.engine.memory import Span
from bosco.engine.nodes import leaf_numbers
from bosco.engine.quantiles import UNSEEN, LeafTargets, find_heads, new_pile, read_quantiles
from bosco.engine.threads import map_shared, share
from bosco.engine.walking import new_walkers
from bosco.estimators.bagging import Bag
from bosco.estimators.calibration import Calibration, calibrate
from bosco.estimators.ensemble import bags_of
from bosco.estimators.training import Training
from bosco.estimators.trees import DecisionTree
from bosco.model import Model, Tree
from bosco.model.chunks import by_rows, even_chunks, read_chunks, rows_at_once

CHUNK_WALKS = 1 << 21  # rows times trees
CALIBRATION_ROWS = 10_000  # they fix a 90% coverage to within a standard error of 0.3 points
_SHAPE_LEVELS = np.linspace(0.05, 0.95, 10)


@dataclass(frozen=True, eq=False)
class Quantiles:
    """What `quantiles=True` keeps."""

    trees: list[Tree]  # the very ones that all this describes
    held: LeafTargets
    calibration: Calibration | None  # None if no row is out of bag

    def at(self, levels: Any, model: Model, matrix: Matrix, n_threads: int) -> Span:
        given = np.asarray(levels)
        if given.dtype.kind not in "iuf" or given.ndim > 1 or not ((given >= 0) & (given <= 1)).all():
            raise ValueError(f"quantiles must be a number from 0 to 1, or a list of them; got {levels!r}.")
        rising, places = np.unique(given.astype(np.float64), return_inverse=True)
        return _quantiles(self.held, rising, model, matrix, n_threads)[:, places]

    def interval(self, coverage: float, model: Model, matrix: Matrix, n_threads: int) -> Span:
        if self.calibration is None:
            raise ValueError(
                "Intervals are calibrated on out-of-bag rows, and this forest has none. "
                "Fit it with bootstrap=True, or use predict_quantiles."
            )
        reach = self.calibration.reach(coverage)
        centres, spreads = _shapes(_quantiles(self.held, _SHAPE_LEVELS, model, matrix, n_threads))
        scales = self.calibration.scales_of(model.schema, matrix, spreads, n_threads)
        ends = centres[:, None] + scales[:, None] * reach
        return np.maximum(ends, 0) if self.held.targets[0] >= 0 else ends  # no negative price or count


def fit_quantiles(model: Model, members: list[DecisionTree], training: Training, n_threads: int) -> Quantiles:
    matrix, y, bags = by_rows(training.matrix), training.y[:, 0], bags_of(members)
    targets, ranks = np.unique(y, return_inverse=True)
    order = np.argsort(ranks, kind="stable")
    # Evenly spaced in the order of the targets, which represents them better than a random draw.
    n_checked = min(len(y), CALIBRATION_ROWS)
    checked = order[(2 * np.arange(n_checked) + 1) * len(y) // (2 * n_checked)]
    leaves, in_bag = model.leaves(matrix, n_threads), np.empty((len(bags), n_checked), np.uint8)

    def list_targets(job: int) -> tuple[Span, ...]:
        weights, arrays = _tree_weights(bags[job], training), model.trees[job].arrays
        in_bag[job], rows = weights[checked] > 0, order[weights[order] > 0]
        numbers = leaf_numbers(arrays.nodes["threshold"][leaves[rows, job]])
        shares = weights[rows] / np.bincount(numbers, weights[rows])[numbers]
        shape = len(arrays.leaf_rows), len(targets)
        return _pack(scipy.sparse.csr_array((shares, (numbers, ranks[rows])), shape))

    held = _join(targets, map_shared(list_targets, range(len(bags)), n_threads))
    centres, spreads = _shapes(_quantiles(held, _SHAPE_LEVELS, model, matrix[checked], n_threads, in_bag))
    known = ~np.isnan(centres)
    if not known.any():
        return Quantiles(model.trees, held, None)
    rows, misses = matrix[checked[known]], (y[checked] - centres)[known]
    return Quantiles(
        model.trees, held, calibrate(model.schema, rows, spreads[known], misses, members[0], n_threads)
    )


def _tree_weights(bag: Bag, training: Training) -> Span:
    if bag.bootstrap:
        return bag.bootstrap.counts(bag.seed)
    return np.ones(training.n_rows) if training.weights is None else training.weights / training.weights.max()


def _pack(shares: scipy.sparse.csr_array) -> tuple[Span, ...]:
    """From leaves x ranks: each leaf's only rank or -1, and the others' sizes, ranks and shares."""
    sizes = np.diff(shares.indptr)
    heads = np.where(sizes == 1, shares.indices.take(shares.indptr[:-1], mode="clip"), -1).astype(np.int32)
    listed = np.repeat(sizes != 1, sizes)
    return heads, sizes[sizes != 1], shares.indices[listed].astype(np.int32), shares.data[listed].astype("f4")


def _join(targets: Span, tables: list[tuple[Span, ...]]) -> LeafTargets:
    heads, sizes, ranks, shares = map(np.concatenate, zip(*tables, strict=True))
    heads[heads < 0] = ~np.arange(len(sizes))
    first_leaves = np.cumsum([0, *(len(table[0]) for table in tables)], dtype=np.int64)
    return LeafTargets(
        targets, first_leaves, heads, np.append(0, sizes).cumsum(dtype=np.int64), ranks, shares
    )


def _shapes(quantiles: Span) -> tuple[Span, Span]:
    """Each row's centre and spread: the mean of its quantiles, and their mean distance from it."""
    centres = quantiles[:, 0] + (quantiles - quantiles[:, :1]).mean(axis=1)  # exact where all are equal
    return centres, np.abs(quantiles - centres[:, None]).mean(axis=1)


def _quantiles(
    held: LeafTargets, levels: Span, model: Model, matrix: Matrix, n_threads: int, in_bag: Span | None = None
) -> Span:
    """Rows x levels. With `in_bag`, trees x rows, only trees that left a row out see it: NaN if none."""
    n_rows, n_trees, source = matrix.shape[0], len(model.trees), by_rows(matrix)
    chunks = even_chunks(n_rows, min(rows_at_once(source, n_trees), CHUNK_WALKS // n_trees), n_threads)
    out, grove = np.full((n_rows, len(levels)), np.nan), model.grove

    def read(jobs: Iterator[slice], stop: Span) -> None:
        pile = new_pile(len(held.targets))
        for rows, chunk in read_chunks(source, jobs, n_trees):
            skipped = np.empty(0, np.uint8) if in_bag is None else np.ascontiguousarray(in_bag[:, rows])
            found = np.full((chunk.n_rows, n_trees), UNSEEN, np.int32)
            find_heads(grove, held, chunk, skipped, new_walkers(chunk), found)
            read_quantiles(held, found, levels, pile, stop, out[rows])

    share(read, chunks, n_threads, brief=n_rows == 1)
    return out
