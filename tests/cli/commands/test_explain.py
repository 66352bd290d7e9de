import polars as pl
import pytest

import bosco
from bosco.cli.files import text


@pytest.mark.parametrize("options", ["--model tree", "--trees 5"])
def test_rows_count_from_the_top_of_the_file_across_batches(run, students, monkeypatch, options):
    run(f"fit students.csv -t passed -o m {options}")
    monkeypatch.setattr(text, "BATCH_CHARACTERS", 5000)
    for row in (2, 401):
        expected = bosco.explain(bosco.load("m"), pl.read_csv(students)[row - 2])
        assert str(expected) in run(f"explain m students.csv --row {row}").out
    for row in (1, 402):
        assert "data are in rows 2 to 401" in run(f"explain m students.csv --row {row}", status=1).err
