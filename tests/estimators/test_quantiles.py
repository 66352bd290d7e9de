import pickle

import numpy as np
import pytest
import scipy.sparse

import bosco
from tables import regression_table

LEVELS = [0, 0.013, 0.25, 0.5, 0.777, 0.9, 1]


def forest_of(kind=bosco.RandomForestRegressor, **parameters):
    return kind(**{"n_estimators": 8, "quantiles": True, "random_state": 0} | parameters)


def slow_quantiles(forest, X, y, weights, new):
    """Meinshausen's weights, row by row."""
    leaves, out = forest.apply(X), []
    draws = np.array([np.bincount(rows, minlength=len(y)) for rows in forest.estimators_samples_]).T
    draws = draws if forest.bootstrap else draws * weights[:, None]
    for own in forest.apply(new):
        together = (leaves == own) * draws
        shares = (together / together.sum(axis=0)).mean(axis=1)
        ends = [
            np.quantile(
                y, np.clip(np.add(LEVELS, nudge), 1e-12, 1 - 1e-12), weights=shares, method="inverted_cdf"
            )
            for nudge in (-1e-9, 1e-9)
        ]
        out.append(np.mean(ends, axis=0))
    return np.array(out)


@pytest.mark.parametrize("kind", [bosco.RandomForestRegressor, bosco.ExtraTreesRegressor])
@pytest.mark.parametrize("growth", [{}, {"min_samples_leaf": 7}, {"max_depth": 1}, {"ccp_alpha": 0.05}])
def test_quantiles_are_those_of_the_weighted_neighbours(kind, growth):
    X, y = regression_table(340)
    y, weights = np.round(y[:300], 1), np.arange(300) % 4 / 3
    forest = forest_of(kind, **growth).fit(X[:300], y, weights)
    right = slow_quantiles(forest, X[:300], y, weights, X[300:])
    np.testing.assert_allclose(forest.predict_quantiles(X[300:], LEVELS), right, atol=1e-12)


def test_quantiles_never_cross_and_come_in_the_order_asked():
    X, y = regression_table(5000)  # more targets than one page of bits holds
    forest, levels = forest_of(min_samples_leaf=3).fit(X, y), np.linspace(0, 1, 201)
    found = forest.predict_quantiles(X, levels)
    assert (np.diff(found, axis=1) >= 0).all()
    np.testing.assert_allclose(found[:, 1::2].mean(axis=1), forest.predict(X), atol=0.05)
    assert np.array_equal(forest.predict_quantiles(X, [1, 0.5, 1]), found[:, [200, 100, 200]])
    assert np.array_equal(forest.predict_quantiles(X, 0.5), found[:, 100])


def test_threads_steps_sparsity_and_pickling_change_no_bit():
    rng = np.random.default_rng(0)
    X = np.maximum(rng.normal(size=(3000, 3)), 0)
    y = X[:, 0] + rng.normal(size=3000)
    plain = forest_of(n_jobs=1).fit(X, y)
    stepped = forest_of(n_estimators=3, n_jobs=3, warm_start=True, quantiles=False).fit(X, y)
    stepped.set_params(n_estimators=8, quantiles=True).fit(X, y)
    for forest, rows in (stepped, X), (pickle.loads(pickle.dumps(plain)), scipy.sparse.csc_array(X)):
        assert np.array_equal(forest.predict_quantiles(rows), plain.predict_quantiles(X))
        assert np.array_equal(forest.predict_interval(rows), plain.predict_interval(X))


def test_rows_of_weight_0_are_as_if_dropped():
    (X, y), kept = regression_table(400), np.arange(400) % 3 > 0
    X = scipy.sparse.csr_array(X[["a", "b"]].fillna(0).to_numpy())
    weighted, dropped = forest_of().fit(X, y, kept), forest_of().fit(X[kept], y[kept])
    assert np.array_equal(weighted.predict_interval(X), dropped.predict_interval(X))


def test_what_cannot_be_done_is_refused_with_its_cause():
    X, y = regression_table()
    with pytest.raises(ValueError, match="one output"):
        forest_of().fit(X, np.c_[y, y])
    with pytest.raises(ValueError, match="monotonic_cst"):
        forest_of(monotonic_cst={"a": 1}).fit(X, y)
    forest = forest_of(warm_start=True).fit(X, y)
    with pytest.raises(ValueError, match="grown on others"):
        forest.set_params(n_estimators=9).fit(X, y + 1)
    for levels in (50, [0.5, np.nan], "median", [[0.5]], -0.1):
        with pytest.raises(ValueError, match="from 0 to 1"):
            forest.predict_quantiles(X, levels)
    forest.estimators_.pop()
    with pytest.raises(ValueError, match="estimators_ has changed"):
        forest.predict_quantiles(X)
    with pytest.raises(ValueError, match="quantiles=True"):
        forest.set_params(warm_start=False, quantiles=False).fit(X, y).predict_interval(X)
