"""Reading new rows as training read its own."""

import pickle
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import bosco
from bosco.data import read_features

TRAINING = {"n": [0.5, 2.0], "t": ["a", "b"], "k": [1, 2], "d": [date(1970, 1, 1)] * 2, "e": [np.nan] * 2}


@pytest.fixture
def schema():
    return read_features(pd.DataFrame(TRAINING), ["k"])[0]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_match_by_name_and_meaning(schema, frame):
    new = {"extra": [[1], [2]], "e": ["x", "y"], "d": [datetime(1970, 1, 1, 0, 0, 1), None]}
    new |= {"k": [2.0, 3.0], "t": ["z", "b"], "n": [3, 4]}
    assert_array_equal(
        schema.encode(frame(new)), [[3, np.nan, 1, 1e6, np.nan], [4, 1, np.nan, np.nan, np.nan]]
    )
    assert np.isnan(schema.encode(frame({name: [None] for name in TRAINING}))).all()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", ["1", "2"]),
        ("n", [1, "?"]),
        ("n", TRAINING["d"]),
        ("t", [0, 1]),
        ("k", ["1", "2"]),
        ("d", [1, 2]),
        ("d", pd.to_datetime([0, 1], utc=True)),
    ],
)
def test_a_changed_meaning_names_the_column(schema, name, values):
    with pytest.raises(ValueError, match=f"Column '{name}' held"):
        schema.encode(pd.DataFrame(TRAINING | {name: values}))


def test_a_missing_column_is_named(schema):
    with pytest.raises(ValueError, match="now missing:\n- t\n"):
        schema.encode(pd.DataFrame(TRAINING).drop(columns="t"))


def test_position_is_used_with_a_warning(schema):
    with pytest.warns(UserWarning, match="X does not have valid feature names, but Tree was"):
        assert_array_equal(
            schema.encode([[1, "b", 1, date(1970, 1, 1), None]], "Tree"), [[1, 1, 0, 0, np.nan]]
        )
    with pytest.warns(UserWarning, match="X has feature names"):
        assert_array_equal(read_features([[1, 2]])[0].encode(pl.DataFrame({"b": [3], "a": [4]})), [[3, 4]])


@pytest.mark.parametrize(("shape", "message"), [((1, 3), "X has 3 features"), ((0, 2), "empty"), (2, "2D")])
def test_the_short_way_checks_the_shape(shape, message):
    with pytest.raises(ValueError, match=message):
        read_features([[1, 2]])[0].encode(np.ones(shape))


def test_pickles_and_stays_immutable(schema):
    assert schema.n_levels.tolist() == [0, 2, 2, 0, 0]
    copy = pickle.loads(pickle.dumps(schema))
    assert copy == schema != read_features(pd.DataFrame(TRAINING))[0]
    assert not copy.n_levels.flags.writeable


LABELS = {
    "years": [2019, 2020],
    "counting": [0, 1],
    "fractions": [0.5, 1.0],
    "dates": pd.to_datetime(["2024-01-01", "2024-02-01"]),
    "tuples": pd.MultiIndex.from_tuples([("sales", 2019), ("sales", 2020)]),
}


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_labels_that_are_not_text_are_matched_too(labels, tmp_path):
    X = pd.DataFrame([[0, "a"], [1, "a"], [0, "b"], [1, "b"]], columns=labels)
    bosco.save(bosco.DecisionTreeRegressor().fit(X, [0, 1, 2, 3]), tmp_path / "tree")
    tree, swapped = bosco.load(tmp_path / "tree"), X.iloc[:, ::-1]
    assert tree.predict(swapped).tolist() == tree.predict(X.to_numpy()).tolist() == [0, 1, 2, 3]
    assert bosco.explain(tree, swapped.iloc[1]).prediction == 1
    assert not hasattr(tree, "feature_names_in_")


def test_a_label_matches_its_text_and_an_equal_label_of_another_type():
    def encode(trained, given):
        return read_features(pd.DataFrame([[0, 0]], columns=trained))[0].encode(
            pd.DataFrame([[1, 2]], columns=given)
        )

    assert_array_equal(encode([2019, 2020], ["2020", "2019"]), [[2, 1]])
    assert_array_equal(encode(["2019", "2020"], [2020.0, 2019.0]), [[2, 1]])
    assert_array_equal(encode(LABELS["dates"], LABELS["dates"].date[::-1]), [[2, 1]])
    assert_array_equal(encode([2019, 2020], None), [[1, 2]])
    assert_array_equal(encode(None, [1, 2]), [[1, 2]])
    with pytest.raises(ValueError, match="now missing:\n- 2019\n"):
        encode([2019, 2020], [2020, 2021])


def test_default_labels_are_not_trusted_where_they_could_mislead():
    plain = pd.DataFrame(np.arange(3)[None])
    with pytest.raises(ValueError, match="X has 3 features"):
        read_features(plain[[0, 1]])[0].encode(plain)
    with pytest.raises(ValueError, match="default labels"):
        read_features(plain[[2, 0, 1]])[0].encode(plain)
    assert_array_equal(read_features(plain[[2, 1]])[0].encode(plain), [[2, 1]])
