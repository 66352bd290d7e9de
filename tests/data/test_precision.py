"""Values with more digits than float64 holds are kept apart, or refused."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import bosco
from bosco.data import read_features

IDS = 2**60 + np.arange(100)
HALVES = np.arange(100) >= 50
FORMS = {
    "array": lambda ids: ids[:, None],
    "unsigned": lambda ids: ids[:, None].astype(np.uint64),
    "list": lambda ids: [[number] for number in ids.tolist()],
    "list with floats": lambda ids: [[number, 0.5] for number in ids.tolist()],
    "text": lambda ids: ids[:, None].astype(str),
    "pandas": lambda ids: pd.DataFrame({"x0": ids, "other": 0.5}),
    "objects": lambda ids: pd.DataFrame({"x0": ids}, dtype=object),
    "decimals": lambda ids: pd.DataFrame({"x0": list(map(Decimal, ids.tolist()))}),
    "nullable": lambda ids: pd.DataFrame({"x0": pd.array([None, *ids[1:].tolist()], "Int64")}),
    "polars": lambda ids: pl.DataFrame({"x0": [None, *ids[1:].tolist()]}),
    "arrow": lambda ids: pa.table({"x0": ids}),
}
NUMBERS_ONLY = {
    "negative": lambda ids: -ids[:, None],
    "sparse": lambda ids: sparse.csr_array(ids[:, None]),
    "nanoseconds": lambda ids: pd.DataFrame({"x0": ids.astype("M8[ns]")}),
    "timestamps": lambda ids: [[pd.Timestamp(number)] for number in ids.tolist()],
    "durations": lambda ids: ids[:, None].astype("m8[us]"),
}


@pytest.mark.parametrize("form", FORMS | NUMBERS_ONLY)
def test_a_column_whose_values_would_merge_is_refused(form):
    make = (FORMS | NUMBERS_ONLY)[form]
    with pytest.raises(ValueError, match="Column 'x0' has more digits than float64 holds"):
        read_features(make(IDS))
    spread_out = make(2**60 + np.arange(100) * 10**6)
    assert bosco.DecisionTreeClassifier().fit(spread_out, HALVES).score(spread_out, HALVES) >= 0.99


@pytest.mark.skipif(np.finfo(np.longdouble).nmant <= 52, reason="A long double is a double here.")
def test_long_doubles_that_would_merge_are_refused():
    with pytest.raises(ValueError, match="more digits"):
        read_features(1 + np.arange(9, dtype=np.longdouble)[:, None] / 2**62)


def test_up_to_half_of_the_values_may_merge():
    read_features([[0], [1], [2**60], [2**60 + 1]])
    with pytest.raises(ValueError, match=f"2 of its 3 values .* {2**60} and {2**60 + 1}"):
        read_features([[0], [0], [2**60], [2**60 + 1]])


@pytest.mark.parametrize("form", FORMS)
def test_long_ids_stay_apart_as_a_category(form):
    X = FORMS[form](IDS)
    tree = bosco.DecisionTreeClassifier(categorical_features=[0]).fit(X, HALVES)
    assert tree.score(X, HALVES) == 1


def test_long_ids_are_found_in_text_and_refused_once_they_are_floats():
    tree = bosco.DecisionTreeClassifier(categorical_features=[0]).fit(IDS[:, None], HALVES)
    assert tree.score(IDS[:, None].astype(str), HALVES) == 1
    with pytest.raises(ValueError, match="too long for a float"):
        tree.predict(IDS[:, None].astype(float))
