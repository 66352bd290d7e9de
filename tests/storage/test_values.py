"""Labels and attributes that JSON lacks come back as they were, or the save says why not."""

import enum
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import bosco
from sameness import assert_equal


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["a", "b\ud800"], "U9"),
        np.array([b"a", b"\xff"]),
        np.array(["a", "b"], np.dtypes.StringDType()),
        np.array([1, 2**64 - 1], np.uint64),
        np.array([-128, 127], np.int8),
        np.array([1, 2], np.float32),
        np.array(["2024-01-01", "2025-01-01"], "M8[D]"),
        np.array([1, 2], "m8[ns]"),
        [2**70, 2**71],
        [Decimal(1), Decimal(2)],
        [UUID(int=1), UUID(int=2)],
        [date(2024, 1, 1), date(2025, 1, 1)],
        [time(1), time(2)],
        [timedelta(1), timedelta(2)],
        [datetime(2024, month, 1, tzinfo=ZoneInfo("Europe/Rome")) for month in (1, 7)],
    ],
    ids=lambda labels: repr(labels[0]),
)
def test_labels_keep_their_type(labels, reload):
    tree = bosco.DecisionTreeClassifier().fit([[0], [1]], labels)
    assert_equal(list(reload(tree).predict([[0], [1]])), list(tree.predict([[0], [1]])))
    assert_equal(reload(tree).classes_, tree.classes_)


def test_labels_of_the_users_own_class_become_text_with_a_warning(reload):
    Colour = enum.Enum("Colour", "RED BLUE")  # noqa: N806
    tree = bosco.DecisionTreeClassifier().fit([[0], [1]], list(Colour))
    with pytest.warns(UserWarning, match="no Colour, so each is saved as its str"):
        loaded = reload(tree)
    assert loaded.predict([[0], [1]]).tolist() == ["Colour.RED", "Colour.BLUE"]


def tree_with(value):
    tree = bosco.DecisionTreeRegressor().fit([[0], [1]], [0, 1])
    tree.metadata_ = {"value": value}
    return tree


def test_an_array_of_no_dimensions_stays_a_number(reload):
    assert reload(tree_with(np.array(2.5))).metadata_ == {"value": 2.5}


@pytest.mark.parametrize("dtype", [str, object, "datetime64[D]"])
def test_a_grid_of_other_things_than_numbers_becomes_its_rows(dtype, reload):
    grid = np.arange(6).reshape(2, 3).astype(dtype)
    with pytest.warns(UserWarning, match="list of its rows"):
        rows = reload(tree_with(grid)).metadata_["value"]
    np.testing.assert_array_equal(np.stack(rows), grid, strict=True)


@pytest.mark.parametrize("dtype", [complex, "i4,f4", "datetime64[ps]"])
def test_an_array_that_a_file_cannot_hold_is_refused(dtype, path):
    with pytest.raises(ValueError, match=r"holds no array of|Cannot save this model"):
        bosco.save(tree_with(np.ones(2, dtype)), path)
    assert not path.exists()
