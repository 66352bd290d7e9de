"""Workbooks as people keep them: merged cells, errors, formats, and more than should be read."""

import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest
import xlsxwriter

from bosco.cli.errors import InputError

BOOK = Path("book.xlsx")
ROWS = [["north" if row < 10 else "south", row * 7 % 11, row % 5 + 0.5, "ab"[row % 2]] for row in range(20)]


@contextmanager
def sheet_with_rows(header=("region", "units", "price", "y"), first_row=1, **options):
    with xlsxwriter.Workbook(BOOK, options) as book:
        sheet = book.add_worksheet("Data")
        sheet.write_row(0, 0, header)
        for row, cells in enumerate(ROWS, first_row):
            sheet.write_row(row, 0, cells)
        yield book, sheet


def rewrite(old, new):
    with ZipFile(BOOK) as book:
        members = {name: book.read(name) for name in book.namelist()}
    with ZipFile(BOOK, "w", ZIP_DEFLATED) as book:
        for name, content in members.items():
            book.writestr(name, content.replace(old, new))


@pytest.mark.parametrize("options", [{}, {"target": "last"}, {"header": 1}, {"header": 2}])
def test_a_header_of_two_rows_is_joined(dataset, options):
    with sheet_with_rows((), 2) as (_, sheet):
        sheet.merge_range("A1:A2", "Region")
        sheet.merge_range("B1:C1", "Order")
        sheet.write_row("B2", ["Units", "Price"])
        sheet.merge_range("D1:D2", "y")
    data = dataset(BOOK, **options)
    assert (data.X.columns, len(data.y)) == (["Region", "Order Units", "Order Price"], 20)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Region,Order,,y\n,Units,Price,\n", ["Region", "Order Units", "Order Price"]),
        (",Sales,,\nRegion,2023,2024,y\n", ["Region", "2023", "2024"]),
        ("Region,Sales,,y\n,2023,2024,\n", ["Region", "Sales 2023", "Sales 2024"]),
        (",Old,New,\nRegion,Price,Price,y\n", ["Region", "Old Price", "New Price"]),
    ],
)
def test_such_a_header_saved_as_text(dataset, header, names):
    data = dataset(header + "".join(",".join(map(str, row)) + "\n" for row in ROWS))
    assert (data.X.columns, len(data.y)) == (names, 20)


def test_names_and_categories_that_are_merged_downward(dataset):
    with xlsxwriter.Workbook(BOOK) as book:
        sheet = book.add_worksheet()
        for column, name in enumerate(["region", "units", "price", "y"]):
            sheet.merge_range(0, column, 1, column, name)
        for row, cells in enumerate(ROWS, 2):
            sheet.write_row(row, 1, cells[1:])
        sheet.merge_range("A3:A12", "north")
        sheet.merge_range("A13:A22", "south")
    data = dataset(BOOK)
    assert (data.X.columns, data.X.rows()) == (["region", "units", "price"], [tuple(row[:3]) for row in ROWS])


@pytest.mark.parametrize("error", [b"#SPILL!", b"#CALC!", b"#GETTING_DATA"])
def test_any_error_is_a_gap(dataset, error):
    with sheet_with_rows() as (book, sheet):
        for one in (sheet, book.add_worksheet()):
            one.write_formula("B2", "=1", None, "#N/A")
    rewrite(b"#N/A", error)
    assert dataset(BOOK).X["units"].head(2).to_list() == [None, 7]


@pytest.mark.parametrize("date_1904", [False, True])
def test_durations_times_and_dates_in_either_system(dataset, date_1904):
    values = timedelta(hours=45), time(6, 30), date(2024, 5, 6)
    with sheet_with_rows(("span", "clock", "day", "y"), date_1904=date_1904) as (book, sheet):
        for row in range(1, 21):
            for column, form in enumerate(("[h]:mm", "hh:mm", "dd/mm/yy")):
                sheet.write(
                    row, column, (45 / 24, *values[1:])[column], book.add_format({"num_format": form})
                )
    assert dataset(BOOK).X.row(0) == (timedelta(hours=45), timedelta(hours=6.5), date(2024, 5, 6))


def test_cells_keep_their_values_and_number_formats(run):
    cells = [
        (0.125, "0.0%"),
        (1200, '#,##0.00 "€"'),
        (datetime(2024, 5, 6), 14),
        (timedelta(hours=45), "[h]:mm"),
    ]
    with sheet_with_rows() as (book, sheet):
        sheet.write("E1", "note")
        for row, (value, form) in enumerate([*cells, ("007", "@")], 1):
            sheet.write(row, 4, value, book.add_format({"num_format": form}))
    run("fit book.xlsx -t y --model tree --ignore note")
    run("predict book.bosco book.xlsx -o out.xlsx")
    before, after = (
        [
            (cell.value, cell.number_format)
            for row in openpyxl.load_workbook(name).active["A1:E21"]
            for cell in row
        ]
        for name in (BOOK, "out.xlsx")
    )
    assert after == before


def test_an_old_or_locked_workbook_is_refused(dataset):
    with pytest.raises(InputError, match="Save it as XLSX with no password"):
        dataset(b"\xd0\xcf\x11\xe0" + bytes(600))


def fit_under_a_cap():
    """What reading the book says, in a process with 4 GB of address space and 60 s of processor time."""
    script = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from pathlib import Path
from bosco.cli.errors import InputError
from bosco.cli.files.opening import open_source
from bosco.cli.settings import FileSettings
try:
    print(open_source(Path("book.xlsx"), FileSettings(), ["y"]).whole().height, "rows")
except InputError as error:
    print(error)
"""
    threads = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_ARENA_MAX"], "1")
    return subprocess.check_output([sys.executable, "-c", script], text=True, env=os.environ | threads)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps to a cap on memory.")
@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("stray", "reaches to XFD1048576, past 30,000,000 cells"),
        ("stray elsewhere", "20 rows"),
        ("merged", "20 rows"),
        ("repeats", "200,000,000 characters"),
        ("unpacks", "unpacks to more than 1,024 MiB"),
        ("long cell", "may have 10,000,000 characters"),
        ("wide", "200,001 columns, and the limit is 100,000"),
    ],
)
def test_input_past_a_limit_takes_little_memory_and_time(kind, answer):
    with sheet_with_rows() as (book, sheet):
        if kind.startswith("stray"):
            (sheet if kind == "stray" else book.add_worksheet()).write("XFD1048576", "x")
        sheet.write_column("F1", ["x" * 32_000] * 20_000 * (kind == "repeats"))
        sheet.merge_range("H2:H3", "")
    if kind == "merged":
        rewrite(b"H2:H3", b"H2:XFD1048576")
    if kind == "unpacks":
        with ZipFile(BOOK, "a") as book:
            book.writestr("big", "")
            book.getinfo("big").file_size = 2 << 30
    if kind in ("long cell", "wide"):
        BOOK.write_text(
            'x,y\n"' + "x" * 12_000_000 + '",1\n' if kind == "long cell" else ("x," * 200_000 + "y\n") * 3
        )
    assert answer in fit_under_a_cap()


def test_a_merged_note_beside_the_table_is_no_part_of_its_header(dataset):
    with sheet_with_rows() as (_, sheet):
        sheet.merge_range("F1:H6", "Notes")
    assert len(dataset(BOOK).y) == 20


def test_a_clock_that_passes_midnight_is_a_duration(dataset):
    with sheet_with_rows() as (book, sheet):
        sheet.write_column("B2", [0.75, 1.25] * 10, book.add_format({"num_format": "hh:mm"}))
    assert dataset(BOOK).X["units"].head(2).to_list() == [timedelta(hours=18), timedelta(hours=30)]
