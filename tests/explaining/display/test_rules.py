import ast
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bosco
from lessons import KINDS, fitted, tree_of_kind, varied_table

QUOTED = r'"[^"]*"'


def holds(clause, X):
    """Read a printed condition as a person would, knowing nothing of the tree."""
    clause = clause.removeprefix("(").removesuffix(")")
    (name,) = [word for word in clause.split() if word in X]
    column, test = X[name], clause.removesuffix(" or missing")
    low, test = (part.strip() for part in test.split(name))
    if test.endswith(" missing"):
        return column.notna() if "not" in test else column.isna()
    readers = {"number": float, "day": lambda text: pd.Timestamp(text).date(), "moment": pd.Timestamp}
    readers |= {"wait": lambda text: pd.Timedelta(text.lstrip("-")) * (-1 if text[0] == "-" else 1)}
    read = (readers | {"flag": ast.literal_eval}).get(name, lambda text: text.strip('"'))
    (sign, value), known = test.split(" ", 1), column.dropna()
    if sign in ("is", "in"):
        passes = known.isin([read(word) for word in re.findall(rf"{QUOTED}|\w+", value)])
    else:
        passes = known <= read(value) if sign == "<=" else known > read(value)
    if low:
        passes &= known > read(low.removesuffix(" <"))
    return passes.reindex(X.index, fill_value=clause.endswith(" or missing")).astype(bool)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=3)
@given(st.integers(0, 10**6))
def test_printed_rules_route_every_training_row_as_predict_does(kind, seed):
    X, y = varied_table(seed, 80)
    tree = tree_of_kind(kind, X, y, seed)
    table = bosco.rules(tree, decimals=0)
    if kind == "member":
        X = X[tree._bag.counts() > 0]
    passing = {clause: holds(clause, X) for rule in table["rule"] for clause in rule.split(" and ")}
    found = np.array([np.all([passing[part] for part in rule.split(" and ")], 0) for rule in table["rule"]])
    assert len(found) > 5
    assert (found.sum(axis=0) == 1).all()
    assert np.array_equal(found.sum(axis=1), table["n"])
    assert np.array_equal(table["node"][found.argmax(axis=0)], tree.apply(X))
    assert np.array_equal(table["prediction"][found.argmax(axis=0)], tree.predict(X))


def test_conditions_on_one_column_are_merged():
    tree = fitted(pd.DataFrame({"hours": [1, 3, 4, 6]}), list("abba"))
    assert list(bosco.rules(tree)["rule"]) == ["hours <= 2", "2 < hours <= 5", "hours > 5"]


def test_levels_are_shortened_for_the_eye_only():
    table = bosco.rules(fitted([f"k{n:02}" for n in range(20)] * 2, [n % 2 for n in range(40)]))
    assert "k19" in "".join(pl.DataFrame(table)["rule"])
    assert "k19" not in str(table) + table._repr_html_()


def test_several_outputs_and_weights_get_columns_of_their_own():
    tree = bosco.DecisionTreeClassifier().fit([[0], [1]], [["a", "x"], ["b", "y"]], [0.5, 2])
    table = bosco.rules(tree)
    assert (list(table["prediction_1"]), list(table["weight"])) == (["x", "y"], [0.5, 2])


def test_leaves_of_one_class_are_not_merged():
    table = bosco.rules(fitted([0] * 5 + [1] * 5, [0] * 8 + [1] * 2, max_depth=1))
    assert (list(table["prediction"]), list(table["probability"])) == ([0, 0], [1, 0.6])
