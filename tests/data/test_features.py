"""Kinds, levels and matrices from every sort of X."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from bosco.data import Column, read_features

NAN = np.nan
DAY = 86_400e6
LIBRARIES = {
    "pandas": lambda values: pd.DataFrame({"x0": values}),
    "objects": lambda values: pd.DataFrame({"x0": pd.Series(values, dtype=object)}),
    "nullable": lambda values: pd.DataFrame({"x0": values}).convert_dtypes(),
    "arrow-backed": lambda values: pa.table({"x0": values}).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda values: pl.DataFrame({"x0": values}),
    "arrow": lambda values: pa.table({"x0": pa.chunked_array([pa.array(values)[:1], pa.array(values)[1:]])}),
    "list": lambda values: [[value] for value in values],
}
CASES = [
    ([2, None, 1], Column("x0"), [2, NAN, 1]),
    ([0.5, None, np.inf], Column("x0"), [0.5, NAN, np.inf]),
    ([Decimal("1.5"), None], Column("x0"), [1.5, NAN]),
    ([True, None, False], Column("x0", "boolean"), [1, NAN, 0]),
    (["b", None, "é", "B", "b"], Column("x0", "category", ("B", "b", "é")), [1, NAN, 2, 0, 1]),
    ([date(1970, 1, 3), None, date(1969, 12, 31)], Column("x0", "date"), [2 * DAY, NAN, -DAY]),
    ([datetime(1970, 1, 2, 0, 0, 0, 7), None], Column("x0", "datetime"), [DAY + 7, NAN]),
    ([datetime(1970, 1, 2), None], Column("x0", "date"), [DAY, NAN]),
    ([datetime(1970, 1, 2, tzinfo=UTC), None], Column("x0", "datetime", time_zone="UTC"), [DAY, NAN]),
    ([timedelta(days=-1), None], Column("x0", "duration"), [-DAY, NAN]),
    ([time(12), None], Column("x0", "duration"), [DAY / 2, NAN]),
    ([None, None], Column("x0", empty=True), [NAN, NAN]),
]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(("values", "column", "numbers"), CASES)
def test_every_library_reads_alike(library, values, column, numbers):
    X = LIBRARIES[library](values)
    schema, matrix = read_features(X)
    assert schema.column(0) == column
    assert_array_equal(matrix[:, 0], numbers)
    assert_array_equal(schema.encode(X), matrix)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("values", [case[0] for case in CASES[:-2]])
def test_any_column_can_be_named_a_category(library, values):
    X = LIBRARIES[library](values)
    schema, matrix = read_features(X, [0])
    assert schema.column(0).kind == "category"
    assert [schema.column(0).decode(number) for number in matrix[:, 0]] == values
    assert_array_equal(schema.encode(X), matrix)


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("library", ["pandas", "polars", "arrow", "arrow-backed"])
def test_categoricals(library, ordered):
    values, order = ["low", None, "high"], ["low", "mid", "high"]
    X = pd.DataFrame({"c": pd.Categorical(values, order, ordered=ordered)})
    if library == "polars":
        X = pl.DataFrame({"c": values}, schema={"c": pl.Enum(order) if ordered else pl.Categorical})
    elif library != "pandas":
        X = pa.table(X) if library == "arrow" else pa.table(X).to_pandas(types_mapper=pd.ArrowDtype)
    schema, matrix = read_features(X)
    assert schema.column(0).levels == (tuple(order) if ordered else ("high", "low"))
    assert_array_equal(matrix[:, 0], [0, NAN, 2] if ordered else [1, NAN, 0])
    assert schema.n_levels.tolist() == [0 if ordered else 2]


@pytest.mark.parametrize(
    ("option", "kinds", "chosen"),
    [
        ("auto", "number category category ordered", []),
        ("from_dtype", "number category category category", []),
        (None, "number ordered number ordered", []),
        ([], "number category number ordered", []),
        (["n"], "category category number ordered", [0]),
        (np.array([3]), "number category number category", [3]),
        ([False, True, True, False], "number category category ordered", [1, 2]),
    ],
)
def test_categorical_features(option, kinds, chosen):
    X = pd.DataFrame({"n": [1, 2], "t": ["a", "b"], "c": pd.Categorical([5, 7]), "o": pd.cut([1, 9], 2)})
    schema, _ = read_features(X, option)
    assert [schema.column(index).kind for index in range(4)] == kinds.split()
    assert np.flatnonzero(schema.chosen).tolist() == chosen


@pytest.mark.parametrize("option", ["a", ["z"], [2], [-1], [True], [0.5], [0, "a"], 0])
def test_bad_categorical_features(option):
    with pytest.raises(ValueError, match="categorical_features"):
        read_features(pd.DataFrame({"a": [1], "b": [2]}), option)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32, np.float64])
def test_numeric_arrays_pass_through(dtype):
    X = np.ones((4, 6), dtype)[::2, ::2]
    schema, matrix = read_features(X)
    assert matrix is X
    assert schema.encode(X) is X
    assert schema.column(2) == Column("x2", "boolean" if dtype is bool else "number")


def test_levels_come_from_the_rows_that_count():
    schema, matrix = read_features([["c"], ["a"], ["b"]], rows=np.array([0, 2]))
    assert schema.column(0).levels == ("b", "c")
    assert_array_equal(matrix[:, 0], [1, NAN, 0])


@pytest.mark.parametrize("library", ["objects", "arrow-backed", "polars", "arrow", "list"])
def test_long_ids_stay_apart(library):
    schema, _ = read_features(LIBRARIES[library]([2**60, 2**60 + 1, None]), [0])
    assert schema.column(0).levels == (2**60, 2**60 + 1)


def test_text_that_spells_numbers():
    schema, matrix = read_features(np.array([["1.5", "007", "a"], ["", "12", "3"]]))
    assert_array_equal(matrix, [[1.5, 0, 1], [NAN, 1, 0]])
    assert_array_equal(schema.encode(np.array([["2", "12", "3"]])), [[2, 1, 0]])
    assert read_features(pl.DataFrame({"a": ["1", "2"]}))[0].column(0).levels == ("1", "2")


def test_mixed_values_sort_by_family():
    schema, matrix = read_features([["a"], [2.0], [NAN], [1], [pd.NA]])
    assert schema.column(0).levels == (1, 2, "a")
    assert_array_equal(matrix[:, 0], [2, 1, NAN, 0, NAN])


@pytest.mark.parametrize("dtype", [int, float, "M8[us]", object])
def test_masked_cells_are_missing(dtype):
    X = np.ma.array(np.array([[1, 2], [3, 4]]).astype(dtype), mask=[[0, 1], [0, 0]])
    assert_array_equal(read_features(X)[1], [[1, NAN], [3, 4]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_odd_names_and_mixed_columns(frame):
    X = frame({"*": [1, 2], "^a.*$": ["q", "p"], "": [0.5, None], "ab": [True, False]})
    assert_array_equal(read_features(X)[1], [[1, 1, 0.5, 1], [2, 0, NAN, 0]])


def test_frames_without_string_names():
    schema, matrix = read_features(pd.DataFrame({5: ["b", "a"], 0: [1, 2]}))
    assert schema.names is None
    assert_array_equal(matrix, [[1, 1], [0, 2]])


def test_sparse_categories_stay_sparse():
    X = sparse.csr_array([[1, -3, 0], [0, 0, 2], [0, 8, 0]])
    schema, matrix = read_features(X, [1])
    assert schema.column(1).levels == (-3, 0, 8)
    assert_array_equal(matrix.toarray(), [[1, 0, 0], [0, 1, 2], [0, 2, 0]])
    assert_array_equal(schema.encode(sparse.coo_array([[0, 5, 1]])).toarray(), [[0, NAN, 1]])


def test_sparse_frames_stay_sparse():
    X = pd.get_dummies(pd.Series(["a", "b", "a"]), sparse=True)
    schema, matrix = read_features(X)
    assert_array_equal(matrix.toarray(), [[1, 0], [0, 1], [1, 0]])
    assert_array_equal(schema.encode(X[["b", "a"]]).toarray(), matrix.toarray())


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (None, ValueError, "got NoneType"),
        (np.empty((0, 2)), ValueError, "0 sample"),
        (pd.DataFrame(index=[0]), ValueError, "0 feature"),
        ([[1, 2], [3]], ValueError, "ragged"),
        ([1, 2], ValueError, "Reshape your data"),
        (pl.Series([1]), ValueError, "Reshape your data"),
        (np.ones((1, 1, 1)), ValueError, "dim 3"),
        ([[1j]], ValueError, "Complex"),
        (pd.DataFrame({"a": [1j]}), ValueError, "Complex.*'a'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ValueError, "(?s)duplicate.*'a'"),
        (pa.table([[1], [2]], names=["a", "a"]), ValueError, "(?s)duplicate.*'a'"),
        (pd.DataFrame({"a": [1], 0: [1]}), TypeError, "all strings"),
        (pl.DataFrame({"a": [[1]]}), TypeError, "list in column 'a'"),
        ([[object()]], TypeError, "object in column 'x0'"),
        (pl.LazyFrame({"a": [1]}), TypeError, "Collect"),
    ],
)
def test_bad_input(X, error, message):
    with pytest.raises(error, match=message):
        read_features(X)


def test_polars_names_are_not_patterns():
    X = pl.DataFrame({"*": [1], "^a$": [2.5], "a": [3], "^.*$": [True]})
    X = X.hstack(
        pl.DataFrame({"^d$": [date(1970, 1, 2)], "^e$": pl.Series(["u"], dtype=pl.Enum(["t", "u"]))})
    )
    assert_array_equal(read_features(X)[1], [[1, 2.5, 3, 1, DAY, 1]])


def test_arrow_chunks_with_different_dictionaries():
    chunks = [pa.array(values).dictionary_encode() for values in (["b", None], ["a", "b"])]
    assert_array_equal(read_features(pa.table({"c": pa.chunked_array(chunks)}))[1][:, 0], [1, NAN, 0, 1])
