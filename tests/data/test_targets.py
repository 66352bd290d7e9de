"""Labels, targets and weights."""

from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from bosco.data import read_labels, read_targets, read_weights

HOLDERS = [list, np.array, pd.Series, pd.Categorical, pl.Series, lambda values: pa.chunked_array([values])]


@pytest.mark.parametrize("holder", [*HOLDERS, pa.array, lambda values: pd.Series(values).convert_dtypes()])
@pytest.mark.parametrize(
    ("low", "high"),
    [("10", "9"), (-1, 2**60 + 1), (1.0, 2.0), (False, True), (date(2020, 1, 1), date(2021, 1, 1))],
)
def test_labels(holder, low, high):
    (classes,), codes = read_labels(holder([high, low, high]), 3)
    assert list(classes) == [low, high]
    assert codes.dtype == np.int32
    assert codes.tolist() == [[1], [0], [1]]


def test_each_output_keeps_its_type():
    moment = datetime(2020, 1, 1, tzinfo=UTC)
    y = pd.DataFrame({"a": pd.Categorical([7, 5], [9, 7, 5]), "b": ["x", "y"], "c": [moment] * 2})
    classes, codes = read_labels(y, 2)
    assert [found.tolist() for found in classes] == [[5, 7], ["x", "y"], [moment]]
    assert classes[0].dtype.kind == "i"
    assert codes.tolist() == [[1, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize("holder", HOLDERS)
def test_targets_and_weights(holder):
    assert read_targets(holder([1.5, 0.0]), 2).tolist() == [[1.5], [0]]
    assert read_weights(holder([1.5, 0.0]), 2).tolist() == [1.5, 0]


def test_results_own_their_memory():
    values = np.ones(2)
    assert not np.shares_memory(read_targets(values, 2), values)
    assert not np.shares_memory(read_weights(values, 2), values)


def test_scalar_weights():
    assert read_weights(2, 2).tolist() == [2, 2]
    assert read_weights(None, 2) is None


@pytest.mark.parametrize("read", [read_labels, read_targets, read_weights])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, np.nan], "NaN.*row 1"),
        ([1, None], "NaN.*row 1"),
        (pd.Series([1, None], dtype="Int64"), "NaN.*row 1"),
        (np.ma.array([1, 2], mask=[0, 1]), "NaN.*row 1"),
        ([1, np.inf], "infinity"),
        ([1, 1j], "Complex"),
        ([1], "inconsistent numbers"),
        ([[1], [1, 2]], "ragged"),
        (np.ones((2, 1, 1)), "shape"),
        (sparse.eye(2), "Sparse"),
    ],
)
def test_faults_common_to_all(read, values, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read(values, 2)


@pytest.mark.parametrize(
    ("read", "values", "message"),
    [
        (read_labels, None, "y is None"),
        (read_labels, [0.5, 1], "continuous"),
        (read_labels, pd.Series([0.5, 1], dtype=object), "continuous"),
        (read_labels, ["a", 1], "mixes numbers and text"),
        (read_labels, ["a", np.nan], "missing"),
        (read_targets, [1, "a"], "holds 'a'"),
        (read_weights, [1, -1], "row 1 is negative"),
        (read_weights, 0, "non-zero"),
        (read_weights, np.ones((2, 2)), "1D"),
    ],
)
def test_particular_faults(read, values, message):
    with pytest.raises(ValueError, match=message):
        read(values, 2)


@pytest.mark.parametrize("form", [np.asarray, np.rec.array, lambda y: pd.Series(y.tolist()), list])
def test_records_are_not_classes(form):
    y = np.array([(True, 1.5), (False, 2.5)], [("event", "?"), ("time", "f8")])
    with pytest.raises(ValueError, match="y holds records"):
        read_labels(form(y), 2)
