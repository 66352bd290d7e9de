from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import bosco
from bosco.cli.files import text


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_batches_give_the_models_own_answers(run, students, monkeypatch, name):
    run("fit students.csv -t passed --trees 10")
    monkeypatch.setattr(text, "BATCH_CHARACTERS", 5000)
    run(f"predict students.bosco students.csv -o {name}")
    result = {
        "out.csv": pl.read_csv,
        "out.parquet": pl.read_parquet,
        "out.xlsx": partial(pl.read_excel, engine="openpyxl"),
    }[name](name)
    table, model = pl.read_csv(students), bosco.load("students.bosco")
    assert result.columns == [*table.columns, "prediction", "probability_no", "probability_yes"]
    assert result["prediction"].to_list() == model.predict(table).tolist()
    np.testing.assert_allclose(result[:, -2:], model.predict_proba(table))


def test_cells_come_back_as_they_were_written(run, write, fit_on):
    fit_on("zip", "day")
    write("note; X ;\n=1+1; 1,50;\n007;2,5e0;\n")
    assert run("predict m table.csv").out.splitlines() == [
        "note; X ;;prediction;probability_a;probability_b",
        "'=1+1; 1,50;;a;1,0;0,0",
        "007;2,5e0;;b;0,0;1,0",
    ]


def test_mistakes_and_surprises_are_named(run, write, fit_on):
    fit_on("day", "x")
    assert "would overwrite" in run("predict m table.csv -o ./table.csv", status=1).err
    assert ".parquet" in run("predict m table.csv -o out.doc", status=1).err
    write("zipp,x\n7,1\n")
    assert "Did you mean 'zipp'" in run("predict m table.csv", status=1).err
    write("zip,prediction\n8,1\n")
    outcome = run("predict m table.csv")
    assert "never saw, such as '8'" in outcome.err
    assert "In 1 row, every column that the model uses is missing" in outcome.err
    assert outcome.out.startswith("zip,prediction,prediction_2,")


def test_a_model_saved_from_python(run):
    random = np.random.default_rng(0)
    X = pl.DataFrame(
        {
            "flag": random.random(50) < 0.5,
            "code": random.integers(4, size=50),
            "size": pl.Series(random.choice(["S", "L", "NA"], 50), dtype=pl.Enum(["S", "L", "NA"])),
            "when": [datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in random.integers(24, size=50)],
        }
    )
    unnamed = random.normal(size=(50, 2))
    for table, categories in ((X, ["code"]), (unnamed, "auto")):
        model = bosco.DecisionTreeRegressor(categorical_features=categories).fit(table, np.arange(50))
        bosco.save(model, "m")
        pl.DataFrame(table).write_csv("table.csv")
        run("predict m table.csv -o out.csv")
        assert pl.read_csv("out.csv")["prediction"].to_list() == model.predict(table).tolist()


@pytest.mark.parametrize(
    ("encoding", "start"), [("utf-8", "zip"), ("utf-8-sig", "\ufeffzip"), ("utf-16", "\ufeffzip")]
)
def test_a_byte_order_mark_is_written_only_where_a_spreadsheet_needs_it(run, write, fit_on, encoding, start):
    fit_on("day", "x")
    write("zip,n\n7,1\n".encode(encoding))
    run("predict m table.csv -o out.csv")
    assert Path("out.csv").read_text("utf-8").startswith(start)


def test_the_training_file_is_not_overwritten(run, write, fit_on):
    fit_on()
    training = Path("table.csv").read_text()
    write(training, "new.csv")
    assert "training data" in run("predict m new.csv -o table.csv", 1).err
    assert Path("table.csv").read_text() == training
