from pathlib import Path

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
