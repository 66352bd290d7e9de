import polars as pl
import pytest

import bosco
from bosco.cli.files import text


@pytest.mark.parametrize("options", ["--model tree", "--trees 5"])
def test_rows_count_from_one_across_batches(run, students, monkeypatch, options):
    run(f"fit students.csv -t passed -o m {options}")
    monkeypatch.setattr(text, "BATCH_CHARACTERS", 5000)
    for row in (1, 400):
        expected = bosco.explain(bosco.load("m"), pl.read_csv(students)[row - 1])
        assert str(expected) in run(f"explain m students.csv --row {row}").out
    assert "has 400 rows" in run("explain m students.csv --row 401", status=1).err
