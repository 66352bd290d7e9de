"""Every way of saving a table gives the same table."""

from datetime import date, datetime, time, timedelta
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from bosco.cli.errors import InputError

CLEAN = """\
city,zip,born,income,y
Zürich,01234,2001-03-14,1234.5,yes
Köln,75001,1999-12-01,-2.25,no
Köln,00501,2000-01-02,,yes
Zürich,01234,1998-07-25,15000,no
"""
EXPECTED = {
    "city": ["Zürich", "Köln", "Köln", "Zürich"],
    "zip": ["01234", "75001", "00501", "01234"],
    "born": [date(2001, 3, 14), date(1999, 12, 1), date(2000, 1, 2), date(1998, 7, 25)],
    "income": [1234.5, -2.25, None, 15000.0],
}
LABELS = ["yes", "no", "yes", "no"]
HEADER, BODY = CLEAN.split("\n", 1)
FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "lined up": CLEAN.replace(",,", ",?,").replace(",", "   "),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-be"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "title": "Incomes, by city\n\n" + CLEAN,
    "padded title": "Incomes,,,,\nExported,2024-01-01,,,\n,,,,\n" + CLEAN,
    "group names": "Place,Place,Person,Person,Result\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("no\n", "no\n\n,,,,\n  \n"),
    "empty columns": "," + CLEAN.replace("\n", ",,\n,"),
    "separator after data rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"').removesuffix('"'),
    "quotes after spaces": CLEAN.replace(",1234.5", ', "1,234.5"'),
    "totals": CLEAN + "Total,,,16232.25,4\n",
    "footnote": CLEAN + "\nSource: made up\n",
    "accents apart": CLEAN.replace("ö", "o\N{COMBINING DIAERESIS}", 1),
    **{f"gap {mark}": CLEAN.replace(",,", f",{mark},") for mark in ("?", "NA", "n/a", "#DIV/0!", "NaN", "-")},
}


def check(data):
    assert data.X.rows() == pl.DataFrame(EXPECTED).rows()
    assert data.y.to_list() == LABELS


def workbook(**sheets):
    with xlsxwriter.Workbook("book.xlsx") as book:
        formats = {date: "dd/mm/yy", datetime: "dd/mm/yy hh:mm", time: "hh:mm"}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if cell is not None:
                        sheet.write(
                            row,
                            column,
                            cell,
                            book.add_format({"num_format": formats.get(type(cell), "General")}),
                        )
    return Path("book.xlsx")


ROWS = [[*EXPECTED, "y"], *map(list, zip(*EXPECTED.values(), LABELS, strict=True))]


@pytest.mark.parametrize("target", ["y", "5"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(dataset, form, target):
    """A target given by position leaves the header to be found unaided."""
    data = dataset(FORMS[form], "6" if (form, target) == ("empty columns", "5") else target)
    check(data)
    assert data.X.columns == list(EXPECTED)


@pytest.mark.parametrize("content", [BODY, "|junk\n" + BODY.replace(",", ", ")])
def test_a_file_with_no_header_keeps_its_first_row(dataset, content):
    data = dataset(content, "last")
    check(data)
    assert data.X.columns == ["column1", "column2", "column3", "column4"]


def test_words_alone_show_whether_there_is_a_header(dataset):
    body = "sun,hot,no\nrain,hot,yes\nsun,cool,yes\nrain,cool,no\n"
    assert dataset(body, "last").X.shape == dataset("sky,air,play\n" + body, "last").X.shape == (4, 2)


@pytest.mark.parametrize("header", ["0,1,2", "2021,2022,2023"])
def test_a_header_may_count_up(dataset, header):
    assert dataset(header + "\n5,3,1\n4,4,0\n7,1,1\n2,9,0\n", "last").X.columns == header.split(",")[:2]


@pytest.mark.parametrize("values", ["1234", "pqrs"])
def test_a_cell_that_spells_the_targets_name_is_no_header(dataset, values):
    body = "".join(f"r{row},{value},{'yn'[row % 2]}\n" for row, value in enumerate(values))
    assert dataset("y\n\n,x,y\n" + body).y.to_list() == list("ynyn")


def test_options_overrule_what_is_worked_out(dataset):
    check(dataset(CLEAN.replace(",", "~").encode("cp850"), separator="~", encoding="cp850"))
    check(dataset("y,y,y,y,y\n" + CLEAN, header=2))
    check(dataset(f"{HEADER}\n,,day,EUR,text\n{BODY}a,b,c,d,e,f\n", skip_rows=(2, 7)))
    assert dataset("a,b\nc,d\ne,b\ng,d\n", "2", header=0).X.height == 4


def test_repeated_and_absent_names_become_distinct(dataset):
    data = dataset("a,a,,a_2,.*,y\n" + "1,2,3,4,5,p\n6,7,8,9,0,q\n" * 2)
    assert data.X.row(0, named=True) == {"a": 1, "a_3": 2, "column3": 3, "a_2": 4, ".*": 5}


def test_parquet(dataset):
    pl.DataFrame(EXPECTED | {"y": LABELS, "list": [[1]] * 4}).write_parquet("t[1].parquet")
    check(dataset(Path("t[1].parquet")))


def test_digits_that_parquet_stores_as_text_are_codes(dataset):
    pl.DataFrame({"code": list("1212"), "x": ["1.5", "?", "2", "3"], "y": LABELS}).write_parquet("t.parquet")
    assert dataset(Path("t.parquet")).X.row(0) == ("1", 1.5)


def test_a_workbook_with_a_title_margins_and_notes(dataset):
    sheet = [[], [None, "Incomes"], [], *([None, *row] for row in ROWS), [], [None, "Total", None, None, 3]]
    check(dataset(workbook(Notes=[["Read me"]], Data=sheet, Empty=[])))


def test_several_sheets_that_fit_need_a_choice(dataset):
    path = workbook(Old=ROWS[:3], New=ROWS)
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        dataset(path)
    with pytest.raises(InputError, match="Did you mean 'New'"):
        dataset(path, sheet="Nev")
    check(dataset(path, sheet="New"))


def test_a_workbook_keeps_digits_and_times(dataset):
    moment = datetime(2024, 5, 6, 7, 8)
    numbers = [1.5e-12, "NA", 0.1234567890123, 4]
    rows = [[number, time(6, 30), moment, label] for number, label in zip(numbers, LABELS, strict=True)]
    X = dataset(workbook(Data=[["x", "clock", "moment", "y"], *rows])).X
    assert X["x"].to_list() == [1.5e-12, None, 0.1234567890123, 4]
    assert X.row(0)[1:] == (timedelta(hours=6.5), moment)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n ,\n", "is empty"),
        (HEADER, "no rows of data"),
        (b"PAR1 and no more PAR1", "cannot be read as Parquet"),
        (b"PK\3\4 and no more", "cannot be read as a workbook"),
        (CLEAN + "Paris, FR,1,2001-01-01,3,no\n", "Row 6 .* has 6 cells.*--skip-rows 6"),
        (CLEAN.replace("Köln", '"Köln', 1), "Row 3 .* opens a quote"),
        (CLEAN.replace("Köln", '"Köln'), "Row 3 .* opens a quote"),
    ],
)
def test_a_broken_file_is_refused(dataset, content, message):
    with pytest.raises(InputError, match=message):
        dataset(content)
