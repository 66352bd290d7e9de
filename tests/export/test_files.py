"""A model from `bosco fit` answers for a file alike in the command, in Python, and in every export."""

import csv
import sqlite3
from datetime import datetime, timedelta

import duckdb
import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest

import bosco
from bosco.cli.commands import fit, predict
from bosco.cli.settings import ColumnSettings, FileSettings, HoldingSettings, ModelSettings

N_ROWS = 120
DAYS = [datetime(1930, 3, 15) + timedelta(days=1500 * step) for step in range(18)]
PLAIN = {
    "booleans": ["True", "False", "TRUE", ""],
    "yes and no": ["yes", "no"],
    "markers": ["-999", "-999.0", "4", "-5000", "7.5"],
    "gap words": ["?", "1", "-3", " 2.5", "refused", ""],
    "padding": [" Lyon", "Lyon ", "LYON", "Paris", "Le  Mans", "Le Mans", "Évry", "ÉVRY", "refused", "?"],
    "codes": ["00501", "01234", "75001", "-999"],
    "case counts": ["AA", "Aa", "aa", "Na", "NA"],
    "days": [*(f"{day:%Y-%m-%d}" for day in DAYS), "NA"],
    "zones": [f"2024-01-01T0{hour}:30:00+0{hour % 3}:00" for hour in range(8)],
}
WRITTEN = {
    "decimal commas": ["1.234,5", "2,5", "1.000", "-"],
    "per cent": ["5%", "12.5%", "140%"],
    "centuries": [f"{day:%d/%m/%y}" for day in DAYS],
    "durations": ["45:00", "1:30", "0:15:30"],
}


def fitted(tmp_path, cells, family):
    """The model, the file's table as text, and what `bosco predict` says of it."""
    random, data, model, output = (
        np.random.default_rng(0),
        *(tmp_path / name for name in ("t.csv", "m", "o.parquet")),
    )
    codes, noise = random.integers(len(cells), size=N_ROWS), random.integers(9, size=N_ROWS)
    rows = [[cells[code], own, code * 7 % 5 + own / 8] for code, own in zip(codes, noise, strict=True)]
    with data.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["x", "noise", "y"], *rows])
    parameters = {"n_estimators": 4} if family == "forest" else {"ccp_alpha": 0}
    files, settings = FileSettings(missing=("-999", "refused")), ModelSettings(family, parameters=parameters)
    fit.run(
        data, files, ColumnSettings("y"), settings, HoldingSettings(is_independent=True), model, None, True
    )
    predict.run(model, data, output, FileSettings(), None)
    return (
        bosco.load(model),
        pl.read_csv(data, schema_overrides={"x": pl.String}),
        pl.read_parquet(output)["prediction"].to_list(),
    )


@pytest.mark.parametrize("family", ["tree", "forest"])
@pytest.mark.parametrize("kind", PLAIN | WRITTEN)
def test_python_reads_the_table_as_the_command_does(tmp_path, kind, family):
    model, text, expected = fitted(tmp_path, (PLAIN | WRITTEN)[kind], family)
    assert model.feature_importances_[0] > 0.1
    for table in (
        text,
        pd.read_csv(tmp_path / "t.csv"),
        pl.read_csv(tmp_path / "t.csv", infer_schema_length=None),
    ):
        assert model.predict(table).tolist() == expected


@pytest.mark.parametrize("family", ["tree", "forest"])
@pytest.mark.parametrize("kind", PLAIN)
def test_sql(tmp_path, engine, kind, family):
    model, text, expected = fitted(tmp_path, PLAIN[kind], family)
    for table in (text, pl.from_pandas(pd.read_csv(tmp_path / "t.csv").convert_dtypes())):
        engine.fill(table.to_pandas())
        assert engine.select(bosco.to_sql(model, engine.dialect)) == expected


@pytest.mark.parametrize("cells", [["yes", "no"], ["T", "F"], ["True", "False"], PLAIN["days"][:-1]])
def test_duckdb_with_the_types_that_it_gives_the_file(tmp_path, cells):
    model, _, expected = fitted(tmp_path, cells, "forest")
    table = duckdb.read_csv(tmp_path / "t.csv")
    assert table.select(bosco.to_sql(model)).pl().to_series().to_list() == expected


def test_sqlite_takes_no_new_gap_for_zero(tmp_path):
    model, database = fitted(tmp_path, ["0", "1", "2", ""], "tree")[0], sqlite3.connect(":memory:")
    query = f"SELECT {bosco.to_sql(model, 'sqlite')} FROM (SELECT ? AS x, 1 AS noise)"
    gap, zero, *others = (database.execute(query, [cell]).fetchone() for cell in (None, "0", "?", "-", "NA"))
    database.close()
    assert others == [gap] * 3 != [zero] * 3


@pytest.mark.parametrize("kind", PLAIN)
def test_the_python_module(tmp_path, kind):
    model, text, expected = fitted(tmp_path, PLAIN[kind], "forest")
    exec(bosco.to_python(model), module := {})
    for rows in (text.to_dicts(), pd.read_csv(tmp_path / "t.csv").to_dict("records")):
        assert list(map(module["predict"], rows)) == expected


@pytest.mark.parametrize("kind", ["markers", "padding", "codes", "case counts"])
def test_onnx_and_plain_data(tmp_path, kind):
    model, text, expected = fitted(tmp_path, PLAIN[kind], "forest")
    inputs = {"x": text["x"].to_numpy(), "noise": text["noise"].cast(float).to_numpy()}
    inputs = {"X": text[:, :2].cast(float).to_numpy()} if kind == "markers" else inputs
    session = onnxruntime.InferenceSession(bosco.to_onnx(model).SerializeToString())
    assert session.run(None, inputs)[0].tolist() == expected
    column = bosco.to_dict(model)["columns"][0]
    assert column["missing"] == [-999] if kind == "markers" else PLAIN[kind][0] in column["spellings"]


@pytest.mark.parametrize("kind", WRITTEN)
@pytest.mark.parametrize("export", [bosco.to_sql, bosco.to_python])
def test_what_another_language_would_misread_is_refused(tmp_path, kind, export):
    model = fitted(tmp_path, WRITTEN[kind], "tree")[0]
    with pytest.raises(ValueError, match=r"wrote \['x'\].*typed=True"):
        export(model)
    assert export(model, typed=True)


def test_scikit_learn_knows_no_marks_of_a_gap(tmp_path):
    with pytest.raises(ValueError, match="numbers that mark a gap"):
        bosco.to_sklearn(fitted(tmp_path, PLAIN["markers"], "tree")[0])
