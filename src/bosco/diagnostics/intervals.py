"""95% intervals for scores. Rows of one *cluster* may be alike, so it is the clusters that count."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
import scipy  # which loads `special`, a slow import, only when it is used

from bosco.table import CONFIDENCE, wilson_interval

JACKKNIFE_PARTS = 40
Interval = tuple[float, float]
_UPPER = (1 + CONFIDENCE) / 2


def standard_error(values: np.ndarray, clusters: np.ndarray | None) -> float:
    """Of their mean."""
    sums = values - values.mean() if clusters is None else np.bincount(clusters, values - values.mean())
    return (
        float(np.sqrt(sums @ sums * len(sums) / (len(sums) - 1))) / len(values) if len(sums) > 1 else np.inf
    )


def margin(values: np.ndarray, clusters: np.ndarray | None) -> float:
    """Half the width of the interval of their mean."""
    reach = NormalDist().inv_cdf(_UPPER) if clusters is None else _student(int(clusters.max()) + 1)
    return reach * standard_error(values, clusters)


def share_interval(hits: np.ndarray, clusters: np.ndarray | None) -> Interval:
    """Wilson's, for as many independent rows as the clusters are worth."""
    share, n_rows = float(hits.mean()), float(len(hits))
    if clusters is not None:
        error = margin(hits, clusters) / NormalDist().inv_cdf(_UPPER)
        worth = share * (1 - share) / error**2 if error else clusters.max() + 1
        n_rows = min(n_rows, worth)
    low, high = wilson_interval(share, n_rows)
    return float(low), float(high)


def r2_interval(residuals: np.ndarray, deviations: np.ndarray, clusters: np.ndarray | None) -> Interval:
    """R² is 1 minus a ratio of two means, so this is the delta method on the ratio's log."""
    error, variance = float(np.mean(residuals**2)), float(np.mean(deviations**2))
    if not (error and variance):
        return (1, 1) if variance else (np.nan, np.nan)
    with np.errstate(over="ignore"):
        factor = np.exp(margin(residuals**2 / error - deviations**2 / variance, clusters))
    return float(1 - error / variance * factor), float(1 - error / variance / factor)


def jackknife_interval(
    score: Callable[[np.ndarray], float], n_rows: int, clusters: np.ndarray | None, is_share: bool
) -> Interval:
    """From a score of weighted rows, with one part of the rows left out at a time.

    A share's interval is taken on the logit scale, so that it stays between 0 and 1.
    """
    clusters = np.arange(n_rows) if clusters is None else clusters
    parts = (np.random.default_rng(0).permutation(clusters.max() + 1) % JACKKNIFE_PARTS)[clusters]
    value, others = (
        score(np.ones(n_rows)),
        np.array([score(1.0 * (parts != part)) for part in range(parts.max() + 1)]),
    )
    if len(others := others[np.isfinite(others)]) < 2:
        return np.nan, np.nan
    unit = np.abs(others).max() or 1
    reach = _student(len(others)) * (others / unit).std() * unit * np.sqrt(len(others) - 1)
    if not is_share:
        return float(value - reach), float(value + reach)
    if value in (0, 1):  # the parts all agree, which says little
        return share_interval(np.full(n_rows, value), clusters)
    low, high = scipy.special.expit(
        scipy.special.logit(value) + np.array([-reach, reach]) / (value * (1 - value))
    )
    return float(low), float(high)


def _student(n_clusters: int) -> float:
    return float(scipy.special.stdtrit(max(n_clusters - 1, 1), _UPPER))
