"""New rows are read with the kinds, levels and names of training."""

from datetime import timedelta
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


def births(form):
    return "born,y\n" + "".join(
        f"15/03/{year % form:02},{'old' if year < 1970 else 'young'}\n" for year in range(1930, 2005)
    )


@pytest.mark.parametrize("form", [10_000, 100])
def test_two_digits_are_of_the_century_that_training_shows(run, write, form):
    write(births(form))
    run("fit table.csv -t y --model tree -o m")
    write("born\n15/03/45\n15/03/03\n15/03/1945\n", "new.csv")
    assert pl.read_csv(run("predict m new.csv").out.encode())["prediction"].to_list() == [
        "old",
        "young",
        "old",
    ]


def test_two_digits_that_fit_two_centuries_are_refused(run, write):
    write(births(10_000) + "15/03/1890,old\n15/03/1891,old\n15/03/1892,old\n")
    run("fit table.csv -t y --model tree -o m")
    write("born\n15/03/45\n15/03/95\n", "new.csv")
    assert "row 3, column 'born' holds '15/03/95', whose century" in run("predict m new.csv", 1).err


@pytest.mark.parametrize(("trained", "new"), [("+02:00", ""), ("", "Z")])
def test_times_cannot_gain_or_lose_a_zone(run, write, trained, new):
    write("at,y\n" + f"2024-01-01 10:00{trained},a\n2024-01-01 11:00{trained},b\n" * 10)
    run("fit table.csv -t y --model tree -o m")
    write(f"at\n2024-01-01 10:00{new}\n", "new.csv")
    assert "time zone in training, but now" in run("predict m new.csv", 1).err
    write(f"at\n2024-01-01 10:00{new}\n2024-01-01 10:00{trained}\n", "new.csv")
    assert "no time zone, though other cells have one" in run("predict m new.csv", 1).err


def test_durations_are_read_as_they_are_written(run):
    spans = pl.Series([timedelta(hours=hours) for hours in (-1.5, 2, 45, 300.001)] * 5)
    pl.DataFrame({"span": spans, "y": list("abcd") * 5}).write_parquet("t.parquet")
    run("fit t.parquet -t y --model tree -o m")
    run("predict m t.parquet -o out.csv")
    again = pl.read_csv(run("predict m out.csv").out.encode())
    assert (again["span"][2], again["prediction_2"].to_list()) == ("45:00:00", list("abcd") * 5)


@pytest.mark.parametrize("output", ["csv", "parquet", "xlsx"])
def test_any_name_works(run, write, output):
    write("^a$,*,row,^y$\n" + "u,1,5,p\nv,2,6,q\n" * 10)
    run("fit table.csv -t last --trees 9 --report page.html -o m")
    run(f"predict m table.csv -o out.{output}")
    run(f"fit out.{output} -t ^y$ --model tree -o again")
    assert bosco.load("again").feature_names_in_[:3].tolist() == ["^a$", "*", "row"]
    assert "100.0%" in run(f"evaluate m out.{output} --allow-training-rows").out
    assert "^a$" in run("explain m table.csv --row 2").out
