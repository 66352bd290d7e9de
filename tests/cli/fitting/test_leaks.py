import numpy as np
import polars as pl
import pytest

from bosco.cli.fitting.leaks import find_leaks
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


@pytest.mark.parametrize(("marked", "found"), [(0.5, [["fee"]]), (0, [])])
def test_a_column_that_marks_part_of_a_rare_class(marked, found):
    random = np.random.default_rng(0)
    y = random.random(2000) < 0.1
    X = table({"fee": y * (random.random(2000) < marked) * 5.0, "risk": y + random.normal(size=2000)})
    assert [leak.columns for leak in find_leaks(X, pl.Series(y), "y", "classification")] == found


def test_a_column_that_gives_a_rare_class_away():
    y = pl.Series("y", np.arange(200_000) < 30).cast(pl.Int64)
    noise = np.random.default_rng(0).normal(size=len(y))
    X = table({"noise": noise, "same": np.zeros(len(y)), "refund": y * 9.5})
    assert [leak.columns for leak in find_leaks(X, y, "y", "classification")] == [["refund"]]
