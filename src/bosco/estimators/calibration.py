"""How far a prediction interval must reach, learned from a forest's misses on its out-of-bag rows.

A row's *scale* is the size of miss to expect there. It follows first from the spread of the row's
quantiles. But trees split where the mean changes, not where the noise does, so a few small trees,
grown on the misses, then correct it. An interval reaches as many scales as the known misses did.
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from bosco.data import Matrix, Schema
from bosco.engine.memory import Span
from bosco.estimators.bagging import Bag, in_bag_bits, make_bootstrap
from bosco.estimators.growing import Nursery
from bosco.estimators.planning import plan
from bosco.estimators.training import Training
from bosco.estimators.trees import DecisionTree, DecisionTreeRegressor
from bosco.model import Model, Tree

BAND_ROWS, MOST_BANDS = 150, 20  # rows of like spread, whose misses are averaged
LEAST_SCALE = 1e-3  # of the mean miss: trees that have always agreed can still be wrong
NOISE_TREES, NOISE_DRAWS, NOISE_LEAF_ROWS = 40, 0.5, 20
LEAST_CORRECTION = 0.1


@dataclass(frozen=True, eq=False)
class Calibration:
    spreads: Span  # rising: the mean of each band of rows,
    scales: Span  # and its mean miss
    noise_trees: list[Tree]  # on the forest's columns; their mean multiplies the scale
    errors: Span  # sorted: miss / scale

    def reach(self, coverage: float) -> Span:
        """The two ends of an interval, in scales from its centre."""
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise ValueError(f"coverage must be above 0 and below 1, such as 0.9; got {coverage!r}.")
        # A new error falls in each of the n + 1 gaps among the n known ones with the same chance.
        n_outside = math.floor((len(self.errors) + 1) * (1 - coverage) / 2 + 1e-9)
        if n_outside == 0:
            raise ValueError(
                f"coverage={coverage} needs {math.ceil(2 / (1 - coverage) - 1 - 1e-9)} out-of-bag rows to "
                f"calibrate on, and this forest has {len(self.errors)}. Ask for a lower coverage."
            )
        return self.errors[[n_outside - 1, -n_outside]]

    def scales_of(self, schema: Schema, matrix: Matrix, spreads: Span, n_threads: int) -> Span:
        corrections = Model(schema, [], self.noise_trees).answers(matrix, n_threads)[:, 0]
        return _by_spread(spreads, self.spreads, self.scales) * np.fmax(corrections, LEAST_CORRECTION)


def calibrate(
    schema: Schema, matrix: Matrix, spreads: Span, misses: Span, like: DecisionTree, n_threads: int
) -> Calibration:
    """From rows, and their spreads and misses by the trees that did not see them.

    The small trees take their seeds and `max_features` from `like`, one of the forest's members.
    """
    middles, scales = _bands(spreads, np.abs(misses))
    errors = misses / _by_spread(spreads, middles, scales)
    training = Training(schema, [], matrix, None, matrix, np.abs(errors)[:, None], None)
    small = DecisionTreeRegressor(min_samples_leaf=NOISE_LEAF_ROWS, max_features=like.max_features_)
    problem, bootstrap = (
        plan(small, training, n_threads, in_forest=True),
        make_bootstrap(training, NOISE_DRAWS),
    )
    seeds = [like._bag.seed + 1 + number for number in range(NOISE_TREES)]
    trees = Nursery(problem, (), None, bootstrap).grow(seeds, n_threads)
    in_bag = in_bag_bits([Bag(len(errors), None, bootstrap, own, 0) for own in seeds], n_threads)
    corrections = Model(schema, [], trees).answers(matrix, n_threads, in_bag)[:, 0]
    errors /= np.fmax(corrections, LEAST_CORRECTION)
    # Where the target is constant any interval covers it. Counting those rows would narrow it for the rest.
    uncertain = (spreads > 0) | (np.abs(errors) > LEAST_SCALE)
    return Calibration(
        middles, scales, trees, np.sort(errors[uncertain] if uncertain.sum() >= BAND_ROWS else errors)
    )


def _bands(spreads: Span, sizes: Span) -> tuple[Span, Span]:
    """The mean spread and the mean size of miss, both rising, in bands of rows."""
    from scipy.optimize import isotonic_regression  # slow to import, and most fits do not need it

    n_bands = min(max(len(sizes) // BAND_ROWS, 1), MOST_BANDS)
    edges = np.quantile(spreads, np.arange(1, n_bands) / n_bands)
    _, bands, counts = np.unique(np.searchsorted(edges, spreads), return_inverse=True, return_counts=True)
    scales = isotonic_regression(np.bincount(bands, sizes) / counts, weights=counts).x
    return np.bincount(bands, spreads) / counts, np.maximum(scales, LEAST_SCALE * sizes.mean() or 1.0)


def _by_spread(spreads: Span, middles: Span, scales: Span) -> Span:
    """The usual miss at these spreads. Beyond the bands it follows the spread, but never below half."""
    nearest = np.clip(spreads, middles[0], middles[-1])
    beyond = np.divide(spreads, nearest, out=np.ones(len(spreads)), where=nearest > 0)
    return np.interp(spreads, middles, scales) * np.maximum(beyond, 0.5)
