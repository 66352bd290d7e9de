"""Conditions in words, as `export_text` prints them."""

import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest

import bosco
from lessons import fitted


def conditions(tree, **options):
    lines = [line.split("--- ")[1] for line in bosco.export_text(tree, **options).splitlines()]
    return [line for line in lines if not line.startswith(("class:", "value:"))]


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ([0.001, 0.002, 0.003, 0.004], "aabb", ["x <= 0.0025", "x > 0.0025"]),
        ([1, 2, 8, 9, np.nan], "aabba", ["x <= 5 or missing", "x > 5"]),
        ([7, 7, np.nan, np.nan], "aabb", ["x is not missing", "x is missing"]),
        (list("abcabc"), "101101", ["x is b", "x in {a, c}"]),
        (["a", "b", None], "001", ["x is not missing", "x is missing"]),
        ([False, True, True], "abb", ["x is False", "x is True"]),
        ([date(2024, 1, 1), date(2024, 1, 4)], "ab", ["x <= 2024-01-02", "x > 2024-01-02"]),
        (pd.to_datetime(["2024-01-01", "2024-01-02"]), "ab", ["x <= 2024-01-01", "x > 2024-01-01"]),
        (["a, b", "missing", "missing"], "abb", ["x is 'a, b'", "x is 'missing'"]),
    ],
)
def test_conditions_are_put_in_the_users_terms(x, y, expected):
    assert sorted(conditions(fitted(x, list(y)), decimals=2)) == sorted(expected)


def test_missing_values_are_worded_for_the_columns_that_had_them(tmp_path):
    X = pd.DataFrame({"a": [0, 0, 0, 0, 0, 1, 1, 1, 1], "b": [1, 1, 1, 1, 9, 1, np.nan, 9, 9]})
    tree = fitted(X, list("pppppqqrr"), ccp_alpha=1e-9)
    bosco.save(tree, tmp_path / "tree.bosco")
    for same in (tree, pickle.loads(pickle.dumps(tree)), bosco.load(tmp_path / "tree.bosco")):
        assert conditions(same) == ["a <= 0.5", "a > 0.5", "b <= 5 or missing", "b > 5"]
    assert conditions(tree, show_missing=True) == ["a <= 0.5 or missing", *conditions(tree)[1:]]
    assert conditions(tree, show_missing=False) == ["a <= 0.5", "a > 0.5", "b <= 5", "b > 5"]


def test_long_lists_of_levels_are_shortened_unless_asked_for():
    tree = fitted([f"k{n:02}" for n in range(20)] * 2, [n % 2 for n in range(40)])
    assert "x in {k01, k03, k05, k07, k09, k11, ... 4 more}" in conditions(tree)[0]
    assert "k19" in conditions(tree, max_levels=None)[0]


def test_timestamps_are_bare_dates_only_where_the_whole_day_is_on_one_side():
    for later, expected in [("2024-01-21", "x <= 2024-01-11"), ("2024-01-02", "x <= 2024-01-01 15:00")]:
        assert (
            conditions(fitted(pd.to_datetime(["2024-01-01 06:00", later], format="ISO8601"), [0, 1]))[0]
            == expected
        )
