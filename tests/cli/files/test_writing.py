import io
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pytest

from bosco.cli.errors import InputError
from bosco.cli.files import sheets, writing
from bosco.cli.files.grid import numbered
from bosco.cli.files.output import Style
from bosco.cli.files.writing import write_table

FRAME = pl.DataFrame({"text": ["=1+1", "007", "-5"], "n": ["1.50", "2", None], "day": [date(2024, 1, 2)] * 3})
BATCH = numbered(FRAME.clone(), [2, 3, 4])
STYLE = Style(FRAME.columns, FRAME.columns, numeric=frozenset([1]))


def test_parquet_joins_the_batches_in_order():
    write_table(BATCH.iter_slices(1), Path("out.parquet"), STYLE)
    assert pl.read_parquet("out.parquet").equals(FRAME)
    assert [path.name for path in Path().iterdir()] == ["out.parquet"]


def test_a_workbook_has_numbers_dates_and_text_but_no_formula():
    write_table(BATCH.iter_slices(2), Path("out.xlsx"), STYLE)
    assert pl.read_excel("out.xlsx", engine="openpyxl").equals(FRAME.cast({"n": pl.Float64}))
    assert b"<f>" not in ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")


def test_text_that_is_new_to_csv_cannot_run():
    write_table([BATCH], Path("out.csv"), STYLE)
    assert pl.read_csv("out.csv")["text"].to_list() == ["'=1+1", "007", "-5"]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_a_failure_leaves_the_earlier_file_whole(write, name):
    def batches():
        yield BATCH
        raise InputError("late")

    path = write("earlier", name)
    with pytest.raises(InputError, match="late"):
        write_table(batches(), path, STYLE)
    assert (list(Path().iterdir()), path.read_text()) == ([path], "earlier")


def test_too_many_rows_for_a_sheet_are_refused(monkeypatch):
    monkeypatch.setattr(sheets, "SHEET_ROWS", 3)
    with pytest.raises(InputError, match="A sheet holds 3 rows"):
        write_table([BATCH], Path("out.xlsx"), STYLE)


def test_no_cell_name_or_label_of_a_csv_can_run(run, write):
    write("x,y\n" + "1,=a\n2,b\n" * 10)
    run("fit table.csv -t y --model tree")
    write("x,=name\n1,@SUM(A1)\n2,+1 (555) 0100\n", "new.csv")
    outcome = run("predict table.bosco new.csv")
    assert [line.split(",")[1:3] for line in outcome.out.splitlines()] == [
        ["'=name", "prediction"],
        ["'@SUM(A1)", "'=a"],
        ["+1 (555) 0100", "b"],
    ]
    assert "before 3 cells" in outcome.err


def test_text_that_looks_like_a_workbooks_markup_stays_text():
    frame = pl.DataFrame({"text": ["<r>a & b</r>"]})
    write_table([numbered(frame.clone(), [2])], Path("out.xlsx"), Style(["text"], ["text"]))
    assert pl.read_excel("out.xlsx", engine="openpyxl").equals(frame)


@pytest.mark.parametrize("cell", ["-ve (low)", "-5 kg (est.)", "+1 (555) 0100", "@home", "-", "- wow!"])
def test_text_that_cannot_run_is_not_marked(cell):
    write_table([numbered(pl.DataFrame([[cell]]), [2])], Path("out.csv"), Style(["x"], ["x"]))
    assert pl.read_csv("out.csv").item() == cell


@pytest.mark.parametrize(
    "cell", ["=A1", " -1+SUM(A1)", '+HYPERLINK ("a")', "-2+cmd|' /C calc'!A0", "+Other!A1"]
)
def test_text_that_can_run_is(cell):
    write_table([numbered(pl.DataFrame([[cell]]), [2])], Path("out.csv"), Style(["x"], ["x"]))
    assert pl.read_csv("out.csv").item() == f"'{cell}"


def test_what_a_workbook_cannot_hold_is_text():
    cells = [Decimal("1234567890.0123456789"), date(1900, 2, 1), datetime(1850, 1, 2, 3), -timedelta(hours=1)]
    write_table(
        [numbered(pl.DataFrame([[cell] for cell in cells]), [2])], Path("out.xlsx"), Style([], list("abcd"))
    )
    written = pl.read_excel("out.xlsx", engine="openpyxl").row(0)
    assert written == ("1234567890.0123456789", "1900-02-01", "1850-01-02 03:00:00", "-1:00:00")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs a device that is always full.")
@pytest.mark.parametrize("name", ["out.parquet", "out.xlsx"])
def test_a_full_disk_is_named(monkeypatch, name):
    monkeypatch.setattr(writing, "write_atomically", lambda _: io.FileIO("/dev/full", "w"))
    with pytest.raises((InputError, OSError), match="No space left"):
        write_table([BATCH], Path(name), STYLE)
