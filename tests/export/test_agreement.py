"""Random models and rows: every export, run in the real thing, gives the very bits that `predict` does."""

import json
import os
from datetime import date

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import bosco
from bosco.data.values import level_key
from bosco.estimators.base import model_of
from bosco.export.sklearn import HAS_CATEGORIES
from random_models import KINDS, expected, random_case, records

SEEDS = range(int(os.environ.get("BOSCO_TEST_SEEDS", "12")))


def deep_case():
    X = pd.DataFrame({"x": np.arange(1200.0)})
    model = bosco.DecisionTreeClassifier().fit(X, np.arange(1200) % 2)
    assert model.get_depth() > 1000
    return model, X


def lone_leaf_case():
    X = pd.DataFrame({"x": [1.0, 2.0]})
    return bosco.RandomForestRegressor(2).fit(X, [0.1, 0.1]), X


def many_trees_case():
    X = pd.DataFrame({"x": np.arange(30.0) % 7})
    return bosco.RandomForestClassifier(230, random_state=0).fit(X, np.arange(30) % 3), X


def many_classes_case():
    X = pd.DataFrame({"x": np.arange(260.0)})
    return bosco.RandomForestClassifier(2, random_state=0).fit(X, np.arange(260) // 2), X


@pytest.fixture(params=[*SEEDS, deep_case, lone_leaf_case, many_trees_case, many_classes_case])
def make_case(request):
    return lambda kinds=KINDS: (
        request.param() if callable(request.param) else random_case(request.param, kinds)
    )


def test_sql(make_case, engine):
    is_sqlite = engine.dialect == "sqlite"
    model, rows = make_case([kind for kind in KINDS if kind != "duration" or not is_sqlite])
    predictions, shares = expected(model, rows)
    engine.fill(rows)
    for output, wanted in enumerate(predictions):
        if is_sqlite and isinstance(wanted[0], date):
            wanted = list(map(str, wanted))
        assert engine.select(bosco.to_sql(model, engine.dialect, output=output)) == wanted
    for output, table in enumerate(shares):
        label = model_of(model).classes[output][-1]
        found = engine.select(bosco.to_sql(model, engine.dialect, output=output, probability_of=label))
        assert found == [row[-1] for row in table]


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
@pytest.mark.parametrize("seed", SEEDS)
def test_duckdbs_form_for_large_categories(seed, engine, monkeypatch):
    monkeypatch.setattr("bosco.export.dialects.MANY_LEVELS", -1)
    test_sql(lambda kinds: random_case(seed, kinds), engine)


def by_output(answers, n_outputs):
    return [answers] if n_outputs == 1 else list(map(list, zip(*answers, strict=True)))


@pytest.mark.parametrize("many_leaves", [0, 10**9], ids=["text", "code"])
def test_python(make_case, many_leaves, monkeypatch):
    monkeypatch.setattr("bosco.export.python.MANY_LEAVES", many_leaves)
    model, rows = make_case()
    predictions, shares = expected(model, rows)
    module = {}
    exec(bosco.to_python(model), module)
    for table in (records(rows), rows.to_dict("records")):  # Python's own values, then pandas'
        assert by_output(list(map(module["predict"], table)), model.n_outputs_) == predictions
    if shares:
        found = by_output(list(map(module["predict_proba"], records(rows))), model.n_outputs_)
        assert [[list(row.values()) for row in table] for table in found] == shares


def as_double_or_text(values):
    return [value if value is None else level_key(value)[1] for value in values]


def test_onnx(make_case):
    model, rows = make_case()
    predictions, shares = expected(model, rows)
    exported, options = bosco.to_onnx(model), onnxruntime.SessionOptions()
    onnx.checker.check_model(exported, full_check=True)
    options.intra_op_num_threads = 2
    session, table, feed = (
        onnxruntime.InferenceSession(exported.SerializeToString(), options),
        records(rows),
        {},
    )
    for wanted in session.get_inputs():
        if wanted.name == "X":
            feed["X"] = np.array([list(row.values()) for row in table], float)
        else:
            values = as_double_or_text(row[wanted.name] for row in table)
            is_text = wanted.type == "tensor(string)"
            feed[wanted.name] = np.array(values, object if is_text else float)
    found = session.run(None, feed)
    if not shares:
        assert found[0].reshape(len(rows), -1).T.tolist() == predictions
    else:
        assert [labels.tolist() for labels in found[::2]] == list(map(as_double_or_text, predictions))
        assert [table.tolist() for table in found[1::2]] == shares


def walk(tree, row):
    """A leaf's value, found as docs/exports.md says."""
    node = tree["nodes"][0]
    while "column" in node:
        value = row[node["column"]]
        if np.isnan(value):
            side = node["missing"]
        elif "up_to" in node:
            side = "left" if value <= float(node["up_to"]) else "right"
        elif "position_up_to" in node:
            side = (
                "left"
                if tree["positions"][str(node["column"])][int(value)] <= float(node["position_up_to"])
                else "right"
            )
        elif "left_levels" in node:
            side = "left" if value in node["left_levels"] else "right"
        else:
            side = "right" if value in node["right_levels"] else "left"
        node = tree["nodes"][node[side]]
    return np.concatenate(node["value"])


def test_dict(make_case):
    model, rows = make_case()
    exported = bosco.to_dict(model)
    assert json.loads(json.dumps(exported, allow_nan=False)) == exported
    assert [column["name"] for column in exported["columns"]] == list(rows)
    matrix, trees = model_of(model).schema.encode(rows)[::3], exported["trees"]
    found = [sum(walk(tree, row) for tree in trees) / len(trees) for row in matrix]
    np.testing.assert_array_equal(found, model_of(model).predict_values(matrix))


def test_sklearn(make_case):
    kinds = ["number", "whole", *["text", "many", "ordered", "ranked"] * HAS_CATEGORIES]
    model, rows = make_case(kinds)
    for name in rows.select_dtypes(float):
        rows[name] = rows[name].clip(-1e38, 1e38).astype(np.float32)
    converted = bosco.to_sklearn(model, rows, allow_numeric_levels=True)
    assert type(converted).__module__.startswith("sklearn.")
    assert type(converted).__name__ == type(model).__name__
    np.testing.assert_array_equal(converted.apply(rows), model.apply(rows))
    predictions, shares = expected(model, rows)
    assert converted.predict(rows).reshape(len(rows), -1).T.tolist() == predictions
    if shares:
        found = converted.predict_proba(rows)
        assert [table.tolist() for table in (found if model.n_outputs_ > 1 else [found])] == shares
