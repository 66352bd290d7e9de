import numpy as np
import pytest

import bosco
from tables import regression_table


def fitted(X, y, **parameters):
    return bosco.RandomForestRegressor(60, quantiles=True, random_state=0, **parameters).fit(X, y)


@pytest.mark.parametrize("leaf_rows", [1, 10])
def test_intervals_cover_the_calm_half_and_the_noisy_half(leaf_rows):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (14_000, 5))
    y = 3 * np.sin(3 * X[:, 1]) + X[:, 2] + rng.normal(size=len(X)) * np.where(X[:, 0] > 0, 3, 0.5)
    forest, X, y = fitted(X[:4000], y[:4000], min_samples_leaf=leaf_rows), X[4000:], y[4000:]
    for coverage, least, most in (0.5, 0.47, 0.54), (0.99, 0.983, 0.997), (0.9, 0.88, 0.93):
        low, high = forest.predict_interval(X, coverage).T
        covered = (low <= y) & (y <= high)
        assert least <= covered.mean() <= most
    noisy = X[:, 0] > 0
    assert min(covered[noisy].mean(), covered[~noisy].mean()) >= 0.86
    assert (high - low)[noisy].mean() > 4 * (high - low)[~noisy].mean()


def test_counts_that_are_mostly_0_get_no_negative_end():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    y = rng.poisson(3 * np.maximum(X[:, 0] - 0.5, 0))
    low, high = fitted(X[:2000], y[:2000]).predict_interval(X[2000:]).T
    assert low.min() == 0
    assert ((low <= y[2000:]) & (y[2000:] <= high)).mean() >= 0.88


def test_a_constant_target_gets_intervals_of_no_width():
    X, _ = regression_table()
    assert (fitted(X, np.full(len(X), 0.1)).predict_interval(X) == 0.1).all()


@pytest.mark.parametrize("unit", [2.0**-500, 2.0**900])
def test_the_unit_of_the_target_does_not_matter(unit):
    X, y = regression_table(400)
    np.testing.assert_allclose(
        fitted(X, y * unit).predict_interval(X) / unit, fitted(X, y).predict_interval(X)
    )


def test_a_coverage_that_cannot_be_calibrated_is_refused():
    X, y = regression_table()
    forest = fitted(X, y)
    for coverage in (0, 1, 90, np.nan, "0.9"):
        with pytest.raises(ValueError, match="above 0 and below 1"):
            forest.predict_interval(X, coverage)
    with pytest.raises(ValueError, match="needs 199 out-of-bag rows"):
        forest.predict_interval(X, 0.99)
    for forest in fitted(X, y, bootstrap=False), fitted(X[:1], y[:1]):
        with pytest.raises(ValueError, match="this forest has none"):
            forest.predict_interval(X)


def test_rows_with_a_constant_target_do_not_narrow_the_others():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 4))
    y, noisy = np.where(X[:, 0] > 0, rng.exponential(100, 8000), 0), 2000 + np.flatnonzero(X[2000:, 0] > 0)
    forest = bosco.RandomForestRegressor(quantiles=True, random_state=0).fit(X[:2000], y[:2000])
    low, high = forest.predict_interval(X[noisy]).T
    assert 0.87 < np.mean((low <= y[noisy]) & (y[noisy] <= high)) < 0.94
