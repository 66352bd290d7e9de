"""A table read in parts gets the schema and the classes of the table read whole."""

import numpy as np
import pandas as pd
import pytest

from bosco.data import read_features, read_labels
from bosco.data.merging import merge_classes, merge_schemas

FRAME = pd.DataFrame(
    {
        "text": ["z", "y", None, None, "a", "z"],
        "late": [np.nan, np.nan, np.nan, np.nan, 1, 2],
        "never": [np.nan] * 6,
        "code": [30, 4, 4, 100, 7, 7],
        "size": pd.Categorical(["S", "S", "L", "M", None, None], ["S", "M", "L"], ordered=True),
        "flag": pd.Series([True, False, 2, 3, None, None], dtype=object),
        "when": pd.to_datetime([None, None, "2020-01-01", "2021-01-01", None, "2022-01-01"], utc=True),
    }
)


def merged(*parts, policy="auto"):
    return merge_schemas([read_features(pd.DataFrame(part), policy)[0] for part in parts])


@pytest.mark.parametrize("policy", ["auto", "from_dtype", None, ["code", "size"]])
def test_parts_agree_with_the_whole(policy):
    assert merged(FRAME[:2], FRAME[2:4], FRAME[4:], policy=policy) == read_features(FRAME, policy)[0]


def test_parts_that_disagree_are_refused():
    with pytest.raises(ValueError, match="'a' holds categories in one partition and numbers in another"):
        merged({"a": [1]}, {"a": ["x"]})
    with pytest.raises(ValueError, match=r"only some have \['a', 'b'\]"):
        merged({"a": [1]}, {"b": [1]})
    with pytest.raises(ValueError, match="order of the levels of column 'a'"):
        merged(*({"a": pd.Categorical(["x"], list(order), ordered=True)} for order in ("xy", "yx")))


def test_classes():
    def classes(*parts):
        return merge_classes([read_labels(part, len(part))[0] for part in parts])[0].tolist()

    assert classes(["pear"], ["apple", "fig"]) == ["apple", "fig", "pear"]
    assert classes([10, 2], [3.0]) == [2, 3, 10]
    with pytest.raises(ValueError, match="mixes numbers and text"):
        classes([1], ["a"])
