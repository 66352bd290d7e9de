"""Fitting `quantiles=True`: listing the training targets in each leaf, and calibrating the intervals."""

import numpy as np
import scipy.sparse

from bosco.data.targets import renumbered
from bosco.engine.analysis.quantiles import LeafTargets
from bosco.engine.nodes import leaf_numbers
from bosco.engine.threads import parallel_map
from bosco.estimators.calibration import calibrate
from bosco.estimators.ensemble import bags_of
from bosco.estimators.trees import DecisionTree
from bosco.fitting.bagging import Bag
from bosco.fitting.training import Training
from bosco.model import Model
from bosco.model.chunks import by_rows
from bosco.model.quantiles import Quantiles, centres_and_spreads

CALIBRATION_ROWS = 10_000  # they fix a 90% coverage to within a standard error of 0.3 points


def fit_quantiles(model: Model, members: list[DecisionTree], training: Training, n_threads: int) -> Quantiles:
    matrix, y, bags = by_rows(training.matrix), training.y[:, 0], bags_of(members)
    targets, ranks = np.unique(y, return_inverse=True)
    order = np.argsort(ranks, kind="stable")
    # Evenly spaced in the order of the targets, which represents them better than a random draw.
    n_checked = min(len(y), CALIBRATION_ROWS)
    checked = order[(2 * np.arange(n_checked) + 1) * len(y) // (2 * n_checked)]
    leaves, in_bag = model.leaves(matrix, n_threads), np.empty((len(bags), n_checked), np.uint8)

    def list_targets(job: int) -> tuple[np.ndarray, ...]:
        weights, arrays = _tree_weights(bags[job], training), model.trees[job].arrays
        in_bag[job], rows = weights[checked] > 0, order[weights[order] > 0]
        numbers = leaf_numbers(arrays.nodes["threshold"][leaves[rows, job]])
        shares = weights[rows] / np.bincount(numbers, weights[rows])[numbers]
        shape = len(arrays.leaf_rows), len(targets)
        return _pack(scipy.sparse.csr_array((shares, (numbers, ranks[rows])), shape))

    held = _join(targets, parallel_map(list_targets, range(len(bags)), n_threads))
    centres, spreads = centres_and_spreads(held, model, matrix[checked], n_threads, in_bag)
    known = ~np.isnan(centres)
    if not known.any():
        return Quantiles(model.trees, held, None)
    rows, misses = matrix[checked[known]], (y[checked] - centres)[known]
    groups = None if training.groups is None else renumbered(training.groups[checked[known]])
    calibration = calibrate(model.schema, rows, spreads[known], misses, groups, members[0], n_threads)
    return Quantiles(model.trees, held, calibration)


def _tree_weights(bag: Bag, training: Training) -> np.ndarray:
    counts = bag.sampler.counts(bag.seed) if bag.sampler else np.ones(training.n_rows)
    if training.weights is None or (bag.sampler and bag.sampler.groups is None):
        return counts
    return counts * training.weights / training.weights.max()


def _pack(shares: scipy.sparse.csr_array) -> tuple[np.ndarray, ...]:
    """From leaves x ranks: each leaf's only rank or -1, and the others' sizes, ranks and shares."""
    sizes = np.diff(shares.indptr)
    heads = np.where(sizes == 1, shares.indices.take(shares.indptr[:-1], mode="clip"), -1).astype(np.int32)
    listed = np.repeat(sizes != 1, sizes)
    return heads, sizes[sizes != 1], shares.indices[listed].astype(np.int32), shares.data[listed].astype("f4")


def _join(targets: np.ndarray, tables: list[tuple[np.ndarray, ...]]) -> LeafTargets:
    heads, sizes, ranks, shares = map(np.concatenate, zip(*tables, strict=True))
    heads[heads < 0] = ~np.arange(len(sizes))
    first_leaves = np.cumsum([0, *(len(table[0]) for table in tables)], dtype=np.int64)
    return LeafTargets(
        targets, first_leaves, heads, np.append(0, sizes).cumsum(dtype=np.int64), ranks, shares
    )
