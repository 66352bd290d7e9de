from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from bosco.cli.errors import InputError
from bosco.cli.files import parquet


def test_a_file_is_read_in_ranges_that_number_its_rows(monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_CELLS", 1)
    pl.DataFrame({"n": range(1, 2501)}).write_parquet("a[1].parquet")
    frames = [row_range.read() for row_range in parquet.open_parquet(Path("a[1].parquet")).ranges]
    assert len(frames) == 3
    assert pl.concat(frames).rows() == [(n, n) for n in range(1, 2501)]


def test_a_file_with_no_columns_is_refused():
    pl.DataFrame().write_parquet("none.parquet")
    with pytest.raises(InputError, match="is empty"):
        parquet.open_parquet(Path("none.parquet"))


def test_an_index_is_no_column_and_long_ids_keep_their_digits(dataset):
    frame = pd.DataFrame({"id": 2**60 + np.arange(30) % 3, "y": list("abc") * 10}, index=np.arange(30) ** 2)
    frame.to_parquet("t.parquet")
    assert dataset(Path("t.parquet")).X.rows() == dataset(frame.to_csv(index=False)).X.rows()
    assert dataset(Path("t.parquet")).X.row(1) == (str(2**60 + 1),)
