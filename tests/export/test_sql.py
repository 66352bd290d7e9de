from datetime import datetime
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import bosco
from bosco.export import sql


def tree_on(name, values, y=(0, 1), **parameters):
    return bosco.DecisionTreeClassifier(**parameters).fit(pd.DataFrame({name: values}), list(y))


def test_a_tree_reads_as_one_case():
    tree = tree_on("age", [1, 2, 8, 9, np.nan], "aabba")
    assert bosco.to_sql(tree, "postgres").split("\n") == [
        "CASE",
        """  WHEN (NULLIF(CAST("age" AS DOUBLE PRECISION), 'NaN') > 5.0) IS NOT TRUE THEN 'a'""",
        "  ELSE 'b'",
        "END",
    ]


def test_the_form_for_large_models_agrees(engine, monkeypatch):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=90), "c": random.integers(40, size=90).astype(str)}).mask(
        random.random((90, 2)) < 0.1
    )
    forest = bosco.RandomForestRegressor(4).fit(X, random.normal(size=90))
    monkeypatch.setattr(sql, "MANY_LEAVES", 0)
    monkeypatch.setattr("bosco.export.dialects.MANY_LEVELS", 30)
    monkeypatch.setattr(sql, "BATCH_TREES", 3)
    engine.fill(X)
    expression = bosco.to_sql(forest, engine.dialect)
    assert engine.select(expression) == forest.predict(X).tolist()
    assert expression.count("SUBSTR(") == 4  # each tree's table, once


def test_long_ids_stay_apart(engine):
    rows = pd.DataFrame({"id": [2**60, 2**60 + 1]})
    tree = tree_on("id", rows["id"], categorical_features=["id"])
    engine.fill(rows)
    assert engine.select(bosco.to_sql(tree, engine.dialect)) == tree.predict(rows).tolist()


def test_a_column_that_the_table_lacks_is_an_error(engine):
    engine.fill(pd.DataFrame({"other": [1.0]}))
    with pytest.raises(Exception, match="absent"):
        engine.select(bosco.to_sql(tree_on("absent", [1, 2]), engine.dialect))


@pytest.mark.parametrize(
    ("tree", "arguments", "reason"),
    [
        (lambda: tree_on("x", [1, 2]), {"dialect": "oracle"}, "dialect must be"),
        (lambda: tree_on("x", [1, 2]), {"probability_of": 7}, "not among the model's classes"),
        (lambda: tree_on("x", [1, 2], [[0, 1], [1, 0]]), {}, "pass output=0 to 1"),
        (lambda: tree_on("", [1, 2]), {}, "empty name"),
        (lambda: tree_on("x\0", [1, 2]), {}, "character that SQL cannot hold"),
        (lambda: tree_on("x", ["a", datetime(2024, 1, 1)]), {}, "mixes dates with no time zone and text"),
        (lambda: tree_on("x", pd.to_timedelta([1, 2], "s")), {"dialect": "sqlite"}, "holds durations"),
        (lambda: bosco.DecisionTreeRegressor().fit(pd.DataFrame({"a": [1, 2], "A": 0}), [0, 1]), {}, "apart"),
    ],
)
def test_refusals_say_why(tree, arguments, reason):
    with pytest.raises(ValueError, match=reason):
        bosco.to_sql(tree(), **arguments)


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_sqlite_takes_the_deepest_nesting_that_is_not_refused(engine):
    def complete(depth):
        X = pd.DataFrame({"x": np.arange(2.0**depth)})
        return bosco.RandomForestRegressor(2, bootstrap=False).fit(X, X["x"]), X[::999]

    forest, rows = complete(13)
    engine.fill(rows)
    assert engine.select(bosco.to_sql(forest, "sqlite")) == forest.predict(rows).tolist()
    with pytest.raises(ValueError, match="needs 14 nested CASEs"):
        bosco.to_sql(complete(14)[0], "sqlite")


def test_a_column_of_bytes_is_refused_also_after_saving(tmp_path):
    bosco.save(tree_on("code", [b"a", b"b"]), tmp_path / "model.bosco")
    with pytest.raises(ValueError, match=r"\['code'\] held bytes"):
        bosco.to_sql(bosco.load(tmp_path / "model.bosco"))


@pytest.mark.parametrize("trees", [1, 3])
def test_columns_named_true_and_false_are_not_taken_for_constants(engine, trees):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=90), "c": random.choice(list("abc"), 90)})
    X = X.mask(random.random(X.shape) < 0.2)
    model = bosco.RandomForestClassifier(trees).fit(X, X["c"].isna() ^ (X["x"] > 0))
    engine.fill(X.assign(true=random.integers(3, size=90), false=random.integers(3, size=90)))
    assert engine.select(bosco.to_sql(model, engine.dialect)) == model.predict(X).tolist()


def agrees_on_what_the_driver_fetches(engine, declared, literals, fetched="c"):
    run = engine.connection.execute
    run("DROP TABLE IF EXISTS t")
    run(f"CREATE TEMPORARY TABLE t (row_number INT, c {declared})")
    run("INSERT INTO t VALUES " + ", ".join(f"({k}, {cell})" for k, cell in enumerate([*literals, "NULL"])))
    X = pd.DataFrame({"c": pd.Series(engine.select(fetched), dtype=object)})
    y = np.random.default_rng(0).normal(size=len(X))
    models = bosco.DecisionTreeRegressor(), bosco.RandomForestRegressor(5)
    return all(
        engine.select(bosco.to_sql(model.fit(X, y), engine.dialect)) == model.predict(X).tolist()
        for model in models
    )


def test_a_columns_own_collation_does_not_merge_levels(engine):
    if engine.dialect == "postgres":
        rules = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        engine.connection.execute(f"CREATE COLLATION pg_temp.nocase ({rules})")
    declared = "TEXT COLLATE " + ("pg_temp.nocase" if engine.dialect == "postgres" else "NOCASE")
    assert agrees_on_what_the_driver_fetches(
        engine, declared, [f"'{letter}'" for letter in "abcdefghABCDEFGH"]
    )


TENTHS, YEARS = [str(k / 10) for k in range(100)], [f"'{k} years {6 * (k % 3)} hours'" for k in range(40)]


@pytest.mark.parametrize("engine", ["postgres"], indirect=True)
@pytest.mark.parametrize(
    ("declared", "literals", "fetched"),
    [
        ("CHAR(5)", ["'a'", "'bb'", "''", "'ccccc'"], "c"),
        ("CHAR(5)", ["'a'", "'bb'", "''", "'ccccc'"], "c::text"),
        ("CHAR(5)", [f"'{k}x'" for k in range(40)], "c"),
        ("INET", ["'10.0.0.1'", "'10.0.0.2'", "'10.0.0.0/8'", "'::1'"], "c"),
        ("INET", ["'10.0.0.1'", "'10.0.0.2'", "'10.0.0.0/8'", "'::1'"], "c::text"),
        ("BOOLEAN", ["TRUE", "FALSE"], "c::text"),
        ("NUMERIC", TENTHS, "c"),
        ("REAL", TENTHS, "c::float8"),
        ("INTERVAL", YEARS, "EXTRACT(EPOCH FROM c) * INTERVAL '1 second'"),
    ],
)
def test_postgresql_types_are_read_as_they_were_fetched(engine, declared, literals, fetched):
    assert agrees_on_what_the_driver_fetches(engine, declared, literals, fetched)
    if declared in ("REAL", "INTERVAL"):
        assert f"`{fetched}`" in (Path(__file__).parents[2] / "docs" / "exports.md").read_text("utf-8")


@pytest.mark.parametrize(
    "model",
    [
        bosco.RandomForestRegressor(3, max_depth=3),
        bosco.RandomForestClassifier(3, max_depth=3),
        bosco.DecisionTreeClassifier(max_depth=3),
    ],
)
@pytest.mark.parametrize("n_levels", [30, 300])
def test_duckdb_keeps_the_order_of_the_rows(model, n_levels):
    random, n_rows = np.random.default_rng(0), 260_000  # several of the groups that its threads share
    codes = random.integers(n_levels, size=n_rows)
    X = pd.DataFrame({"x": random.normal(size=n_rows), "c": pd.Categorical(codes).rename_categories(str)})
    model.fit(X[:5000], ((X["x"] > 0) + codes % 2)[:5000])
    with duckdb.connect(config={"threads": 4}) as connection:
        connection.from_df(X).create("t")
        found = connection.sql(f"SELECT {bosco.to_sql(model)} AS answer FROM t").fetchnumpy()["answer"]
    assert np.array_equal(found, model.predict(X))
