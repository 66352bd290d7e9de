"""Fitting what `model.intervals` needs, from a forest's misses on its out-of-bag rows."""

import numpy as np

from bosco.data import Matrix, Schema
from bosco.estimators.trees import DecisionTree, DecisionTreeRegressor
from bosco.fitting.bagging import Bag, in_bag_bits
from bosco.fitting.factory import TreeFactory
from bosco.fitting.planning import plan
from bosco.fitting.samplers import bootstrap_for
from bosco.fitting.training import Training
from bosco.model import Model, Regression
from bosco.model.intervals import LEAST_CORRECTION, Calibration, scale_at_spread

BAND_ROWS, MOST_BANDS = 150, 20  # rows of like spread, whose misses are averaged
LEAST_SCALE = 1e-3  # of the mean miss: trees that have always agreed can still be wrong
NOISE_TREES, NOISE_DRAWS, NOISE_LEAF_ROWS = 40, 0.5, 20


def calibrate(
    schema: Schema,
    matrix: Matrix,
    spreads: np.ndarray,
    misses: np.ndarray,
    groups: np.ndarray | None,
    like: DecisionTree,
    n_threads: int,
) -> Calibration:
    """From rows, and their spreads and misses by the trees that did not see them.

    The small trees take their seeds and `max_features` from `like`, one of the forest's members.
    """
    middles, scales = _bands(spreads, np.abs(misses))
    errors = misses / scale_at_spread(spreads, middles, scales)
    task = Regression(1)
    training = Training(schema, task, matrix, None, matrix, np.abs(errors)[:, None], None)
    small = DecisionTreeRegressor(min_samples_leaf=NOISE_LEAF_ROWS, max_features=like.max_features_)
    problem = plan(small, training, n_threads, in_forest=True)
    bootstrap = bootstrap_for(training.n_rows, NOISE_DRAWS, None, groups)
    seeds = [like._bag.seed + 1 + number for number in range(NOISE_TREES)]
    trees = TreeFactory(problem, task, None, bootstrap).grow(seeds, n_threads)
    in_bag = in_bag_bits([Bag(len(errors), None, bootstrap, own, 0) for own in seeds], n_threads)
    corrections = Model(schema, task, trees).predict_values(matrix, n_threads, in_bag)[:, 0]
    errors /= np.fmax(corrections, LEAST_CORRECTION)
    # Where the target is constant any interval covers it. Counting those rows would narrow it for the rest.
    uncertain = (spreads > 0) | (np.abs(errors) > LEAST_SCALE)
    return Calibration(
        middles, scales, trees, np.sort(errors[uncertain] if uncertain.sum() >= BAND_ROWS else errors)
    )


def _bands(spreads: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean spread and the mean size of miss, both rising, in bands of rows."""
    from scipy.optimize import isotonic_regression  # slow to import, and most fits do not need it

    n_bands = min(max(len(sizes) // BAND_ROWS, 1), MOST_BANDS)
    edges = np.quantile(spreads, np.arange(1, n_bands) / n_bands)
    _, bands, counts = np.unique(np.searchsorted(edges, spreads), return_inverse=True, return_counts=True)
    scales = isotonic_regression(np.bincount(bands, sizes) / counts, weights=counts).x
    return np.bincount(bands, spreads) / counts, np.maximum(scales, LEAST_SCALE * sizes.mean() or 1.0)
