"""New rows are read with the kinds, levels and names of training."""

from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import bosco
from bosco.cli.files import text


@pytest.mark.parametrize(
    ("ignored", "content", "expected"),
    [
        (["day", "x"], "zip\n7\n7\n", ["b", "b"]),  # Alone, these would be read as numbers.
        (["zip", "x"], "day\n01/06/2024\n06/01/2024\n", ["b", "a"]),
        (["zip", "x"], "day\n06/01/2024\n01/13/2024\n", ["b", "a"]),
        (["zip", "x"], "day\n2024-06-01\n45292\n", ["b", "a"]),
        (["zip", "day"], "id;x\np;1,234\n", ["a"]),
        (["zip", "day"], "id,x\np,1.234\n", ["a"]),
        (["zip", "day"], "007;13/01/2024;2,5\n007;13/01/2024;1,5\n", ["b", "a"]),
    ],
)
def test_new_rows_are_read_with_the_types_of_training(run, write, fit_on, ignored, content, expected):
    fit_on(*ignored)
    write(content)
    run("predict m table.csv -o out.parquet")
    assert pl.read_parquet("out.parquet")["prediction"].to_list() == expected


def test_a_later_batch_cannot_change_the_order_of_dates(run, write, fit_on, monkeypatch):
    fit_on("zip", "x")
    monkeypatch.setattr(text, "BATCH_CHARACTERS", 20)
    write("day\n" + "01/06/2024\n" * 5 + "01/13/2024\n")
    assert "--dates" in run("predict m table.csv -o out.csv", status=1).err
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("levels", "cell", "notice"),
    [
        (("0100", "0200"), "200", "'200' is taken for '0200'"),
        (("Male", "Female"), "FEMALE", "'FEMALE' is taken for 'Female'"),
        (("ab", "AB"), "Ab", "never saw"),
    ],
)
def test_a_category_that_is_spelt_otherwise(run, write, levels, cell, notice):
    write("x,y\n" + f"{levels[0]},a\n{levels[0]},a\n{levels[1]},b\n" * 10)
    run("fit table.csv -t y --model tree")
    write(f"id,x\np,{cell}\n", "new.csv")
    outcome = run("predict table.bosco new.csv")
    assert notice in outcome.err
    assert f"p,{cell},{'a' if notice == 'never saw' else 'b'}," in outcome.out


def test_a_name_is_found_with_full_width_brackets(run, write):
    write("mass (g),y\n" + "1,a\n2,b\n" * 10)
    run("fit table.csv -t y --model tree")
    write("mass \uff08g\uff09\n2\n", "new.csv")
    assert run("predict table.bosco new.csv").out.splitlines()[1].startswith("2,b,")


def test_columns_that_python_labelled_by_numbers_are_found_by_them(run, write):
    X = pd.DataFrame([[0, 0], [1, 0]], columns=[2019, 2020])
    bosco.save(bosco.DecisionTreeClassifier().fit(X, ["a", "b"]), "m")
    write("2020,2019\n0,1\n1,0\n")
    assert pl.read_csv(run("predict m table.csv").out.encode())["prediction"].to_list() == [
        "b",
        "a",
    ]
