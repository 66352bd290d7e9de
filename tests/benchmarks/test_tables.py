"""Tables are judged, split and coded as the method says."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.tables import CLASSIFIER, REGRESSOR, Table, coded, judge_task, split


@pytest.mark.parametrize(
    ("target", "task"),
    [
        (["a", "b"], CLASSIFIER),
        ([True, False], CLASSIFIER),
        (range(26), CLASSIFIER),
        (range(1000), REGRESSOR),
        ([0.5, 1.0], REGRESSOR),
    ],
)
def test_task_comes_from_the_target(target, task):
    assert judge_task(pd.Series(target)) == task


def test_split_shuffles_and_keeps_each_row_with_its_target():
    table = split("line", pd.DataFrame({"x": np.arange(50), "y": np.arange(50) + 0.5}))
    assert (len(table.y_train), len(table.y_test)) == (40, 10)
    assert sorted([*table.X_train["x"], *table.X_test["x"]]) == list(range(50))
    assert not table.X_train["x"].is_monotonic_increasing
    np.testing.assert_array_equal(table.X_test["x"] + 0.5, table.y_test)


def test_a_missing_target_is_refused():
    with pytest.raises(ValueError, match="'y', has missing values"):
        split("gaps", pd.DataFrame({"x": [1, 2], "y": ["a", None]}))


def test_codes_are_shared_and_gaps_take_the_training_median():
    train = pd.DataFrame({"text": ["b", None, "c"], "number": [1, 3, None]})
    test = pd.DataFrame({"text": ["a", "c"], "number": [None, 100]})
    table = coded(Table("small", REGRESSOR, train, np.zeros(3), test, np.zeros(2)))
    assert table.X_train.tolist() == [[2, 1], [0, 3], [3, 2]]
    assert table.X_test.tolist() == [[1, 2], [3, 100]]
    assert table.X_train.flags.c_contiguous
