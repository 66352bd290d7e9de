import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bosco.cli.files import text
from bosco.cli.files.grid import ROW
from bosco.cli.files.opening import open_source
from bosco.cli.settings import FileSettings

CELLS = st.text('ab1é,;" \n\r', max_size=5)


@settings(max_examples=60)
@given(
    rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8),
    batch=st.integers(1, 60),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_batches_may_end_anywhere(write, monkeypatch, rows, batch, quoting):
    monkeypatch.setattr(text, "BATCH_CHARACTERS", batch)
    rows = [("x", *cells) for cells in rows]
    csv.writer(content := io.StringIO(), quoting=quoting).writerows([("a", "b", "c"), *rows])
    frame = open_source(write(content.getvalue()), FileSettings(separator=",", header=1)).whole()
    assert frame.drop(ROW).fill_null("").rows() == rows
    assert frame[ROW].to_list() == list(range(2, len(rows) + 2))


def test_a_quote_inside_a_cell_is_a_character(write):
    source = open_source(write('size,n\n5" nail,1\nbolt,2\n3" screw,3\n'), FileSettings())
    assert source.whole()["0"].to_list() == ['5" nail', "bolt", '3" screw']


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("padding", range(3))
def test_an_accent_far_down_decides_the_encoding(write, monkeypatch, encoding, padding):
    monkeypatch.setattr(text, "ENCODING_BYTES", 64)
    content = "name,n\n" + "Ann,1\n" * 50 + "x" * padding + ",2\n" + "é€,3\n" * 30
    assert open_source(write(content.encode(encoding)), FileSettings()).whole()["0"][-1] == "é€"


@pytest.mark.parametrize(
    "name", ["½°±§", "Ã la", "41 ℃ № 5", "\x1b[1mé", "Щедрий", "旧笨", "👩‍🔬", "ÉÀÇ", "a\u00a0b"]
)
def test_utf8_is_never_taken_for_another_encoding(write, name):
    assert open_source(write(f"name,n\n{name},1\nb,2\n"), FileSettings()).whole()["0"][0] == name


def test_short_rows_are_kept_and_told(write, capsys):
    frame = open_source(write("a,b,c\n1,2,3\n4,5\n6,7,8\n"), FileSettings()).whole()
    assert frame["2"].to_list() == ["3", "", "8"]
    assert "too few cells, first row 3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "separator"),
    [('"a,b";c\n"1,5";2\n"2,5";3\n', ";"), ('1  2  "a, b"\n3  4  "c, d"\n', " ")],
)
def test_a_mark_inside_quotes_is_not_the_separator(write, content, separator):
    assert open_source(write(content), FileSettings()).separator == separator


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("'a','b'\n'x, y','it\\'s'\n'z',2\n", [("x, y", "it's"), ("z", "2")]),
        ("a,b\n'tis,1\nbees',2\n", [("'tis", "1"), ("bees'", "2")]),
        ('a,b\r\n"x\r\ny",1\r\nz,2\r\n', [("x\r\ny", "1"), ("z", "2")]),
        ('a , b\n"x, y" , "1" \n5" nail , 2\n', [("x, y ", "1 "), ('5" nail ', " 2")]),
        (
            "a,b\nClass of '99,1\n" + "x,2\n" * 300 + '"y, z",3\n',
            [("Class of '99", "1"), *[("x", "2")] * 300, ("y, z", "3")],
        ),
        ('a,b\n"p\\"q",1\nC:\\new,2\n', [('p"q', "1"), ("C:\\new", "2")]),
        ("a b\nred 1\nblue 0\n", [("red", "1"), ("blue", "0")]),
        ("in|out,b\nred|blue,1\n", [("red|blue", "1")]),
        ("x^2,b\n1,2\n", [("1", "2")]),
        ("PAR1,b\n1,2\n", [("1", "2")]),
    ],
)
def test_quotes_and_first_cells(write, content, rows):
    assert open_source(write(content), FileSettings(header=1)).whole().drop(ROW).rows() == rows


@pytest.mark.parametrize("name", ["town", "home town"])
@pytest.mark.parametrize("cell", ["Port Elm", "2024-01-31 10:30:00", "31 Jan 2024", "Route 66"])
def test_spaces_do_not_split_a_file_of_one_column(write, name, cell):
    source = open_source(write(f"{name}\n" + f"{cell}\n" * 9), FileSettings(), [name])
    assert (source.names, source.whole()["0"].to_list()) == ([name], [cell] * 9)


def test_quotes_can_be_plain_characters(write):
    source = open_source(write('a\tb\n"Big" Joe\t1\n'), FileSettings(quote="none"))
    assert source.whole()["0"].to_list() == ['"Big" Joe']
