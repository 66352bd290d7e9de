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
from bosco.model.model import Model
from bosco.model.regression import Regression
from bosco.model.tree import Tree

LEAST_CORRECTION = 0.1


@dataclass(frozen=True, eq=False)
class Calibration:
    spreads: np.ndarray  # rising: the mean of each band of rows,
    scales: np.ndarray  # and its mean miss
    noise_trees: list[Tree]  # on the forest's columns; their mean multiplies the scale
    errors: np.ndarray  # sorted: miss / scale

    def reach(self, coverage: float) -> np.ndarray:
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

    def scales_of(self, schema: Schema, matrix: Matrix, spreads: np.ndarray, n_threads: int) -> np.ndarray:
        corrections = Model(schema, Regression(1), self.noise_trees).predict_values(matrix, n_threads)[:, 0]
        return scale_at_spread(spreads, self.spreads, self.scales) * np.fmax(corrections, LEAST_CORRECTION)


def scale_at_spread(spreads: np.ndarray, middles: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The usual miss at these spreads. Beyond the bands it follows the spread, but never below half."""
    nearest = np.clip(spreads, middles[0], middles[-1])
    beyond = np.divide(spreads, nearest, out=np.ones(len(spreads)), where=nearest > 0)
    return np.interp(spreads, middles, scales) * np.maximum(beyond, 0.5)
