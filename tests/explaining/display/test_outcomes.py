"""A leaf's interval, as `rules` gives it."""

import pytest
from scipy import stats

import bosco
from lessons import fitted


def test_intervals_are_wilsons_and_students():
    table = bosco.rules(fitted([0] * 20, [0] * 14 + [1] * 6))
    assert table["rule"][0] == "always"
    assert (table["low"][0], table["high"][0]) == pytest.approx(
        stats.binomtest(14, 20).proportion_ci(method="wilson")
    )
    marks = [6, 7, 7, 8, 9]
    table = bosco.rules(bosco.DecisionTreeRegressor().fit([[0]] * 5, marks))
    assert table["prediction"][0] == pytest.approx(7.4)
    assert (table["low"][0], table["high"][0]) == pytest.approx(
        stats.ttest_1samp(marks, 0).confidence_interval()
    )


def test_a_poisson_leaf_has_the_exact_interval_of_its_count():
    table = bosco.rules(bosco.DecisionTreeRegressor(criterion="poisson").fit([[0]] * 2, [4, 6]))
    assert (2 * table["low"][0], 2 * table["high"][0]) == pytest.approx((4.7954, 18.3904), abs=1e-4)
