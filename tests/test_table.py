import numpy as np
import pandas as pd
import polars as pl
import pytest

from bosco.table import Table, figure


def test_text_is_aligned_left_and_numbers_right():
    table = Table(name=np.array(["a", "long"]), n=np.array([5, 120]), share=np.array([1 / 3, 39012.4]))
    assert str(table).splitlines() == ["name    n   share", "a       5  0.3333", "long  120   39012"]
    assert pd.DataFrame(table).shape == pl.DataFrame(table).shape == (2, 3)


def test_a_long_table_shows_its_ends_and_its_length():
    lines = [line.strip() for line in str(Table(n=np.arange(5000))).splitlines()]
    assert (lines[1], lines[11], lines[-3], lines[-1]) == ("0", "...", "4999", "5,000 rows")


def test_text_stays_text():
    table = Table({"R&D <5": ["<script>", "\x1b[2J\n"]})
    assert "<script>" not in table._repr_html_()
    assert "R&amp;D &lt;5" in table._repr_html_()
    assert str(table).splitlines()[2] == r"\x1b[2J\n"


def test_empty_tables_print():
    assert (str(Table()), str(Table(n=np.empty(0)))) == ("An empty table", "n")


@pytest.mark.parametrize(
    ("number", "text"), [(-0.0, "0"), (9999.7, "10000"), (2.5e-9, "2.5e-09"), (np.nan, "nan")]
)
def test_figures(number, text):
    assert figure(number) == text
