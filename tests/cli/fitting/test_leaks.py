import numpy as np
import polars as pl
import pytest

from bosco.cli.fitting.leaks import find_leaks, repeated_rows
from bosco.data import EncodedTable, read_features

A, B, NOISE = np.random.default_rng(0).normal(size=(3, 300))
LABELS = np.where(A + NOISE / 2 > 0, "yes", "no")


def table(columns):
    return EncodedTable(*read_features(pl.DataFrame(columns)))


@pytest.mark.parametrize(
    ("extra", "y", "found"),
    [
        (NOISE, LABELS, []),
        (np.where(LABELS == "yes", "pass", "fail"), LABELS, [["extra"]]),
        (np.where(LABELS == "yes", B, np.nan), LABELS, [["extra"]]),
        (np.zeros(300), np.sort(LABELS), []),
        (NOISE, np.where(A.max() == A, "rare", "usual"), []),
        (np.exp(A + NOISE), A + NOISE, [["extra"]]),
        (NOISE, A + NOISE, [["a", "extra"]]),
        (np.zeros(300), A + NOISE / 2, []),
    ],
)
def test_columns_that_give_the_target_away(extra, y, found):
    task = "regression" if y.dtype == float else "classification"
    leaks = find_leaks(table({"a": A, "b": B, "extra": extra}), pl.Series("y", y), "y", task)
    assert [leak.columns for leak in leaks] == found


def test_copies_of_rows_are_told_from_rows_that_are_alike_by_chance():
    y = pl.Series("y", np.tile(LABELS, 2))
    assert "300 of the 600 rows" in repeated_rows(table({"a": np.tile(A, 2)}), y)
    assert repeated_rows(table({"a": np.tile(A.round(), 2)}), y) is None


def test_a_column_that_gives_a_rare_class_away():
    y = pl.Series("y", np.arange(200_000) < 30).cast(pl.Int64)
    noise = np.random.default_rng(0).normal(size=len(y))
    X = table({"noise": noise, "same": np.zeros(len(y)), "refund": y * 9.5})
    assert [leak.columns for leak in find_leaks(X, y, "y", "classification")] == [["refund"]]
