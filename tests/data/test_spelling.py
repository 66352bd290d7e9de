"""A value that is no level is the same level in another form, a misspelling, or new."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import bosco
from bosco.data import read_features


def column(values):
    return pd.DataFrame({"x": pd.Series(values, dtype=object)})


def by_library(model, values):
    return model.predict(column(values)).tolist()


def by_exported_module(model, values):
    exec(bosco.to_python(model), module := {})
    return [module["predict"]({"x": value}) for value in values]


both_readers = pytest.mark.parametrize("predict", [by_library, by_exported_module])


def fitted(levels):
    """It predicts a level's place in this list, and -1 for a missing value."""
    return bosco.DecisionTreeRegressor(categorical_features=["x"]).fit(
        column([*levels, None]), [*range(len(levels)), -1]
    )


@both_readers
@pytest.mark.parametrize(
    ("trained", "given"),
    [
        ([1, 2, 3, "4+"], ["1", "2", "3", "4+"]),
        ([1, 2.5, "4+"], ["1.0", "2.5", "4+"]),
        (["1", "2.0", "4+"], [1.0, 2, "4+"]),
        (["1", "2", "4+"], [1, 2]),
        ([True, False, "unsure"], ["True", "False", "unsure"]),
        ([date(2024, 1, 31), "never"], ["2024-01-31", "never"]),
        ([2**60, 2**60 + 1, "none"], [str(2**60), str(2**60 + 1)]),
        ([pd.Interval(0, 10), pd.Interval(10, 20)], [pd.Interval(0.0, 10.0), pd.Interval(10.0, 20.0)]),
        ([pd.Interval(-np.inf, 0.0), pd.Interval(0.0, 0.5)], ["(-inf, 0]", "(0, 0.5]"]),
        (["a", "A", 1, "1"], ["a", "A", 1, "1"]),
    ],
)
def test_a_level_in_another_form_is_that_level(predict, trained, given):
    assert predict(fitted(trained), given) == list(range(len(given)))


def test_a_binned_column_with_a_gap_explains_its_own_rows():
    X = pd.DataFrame({"age": pd.cut(pd.Series([5, 15, None]), [0, 10, 20])})
    tree = bosco.DecisionTreeRegressor().fit(X, [1, 2, 3])
    assert [bosco.explain(tree, X.iloc[row]).prediction for row in range(3)] == [1, 2, 3]
    assert tree.predict(X.astype(object)).tolist() == [1, 2, 3]


@both_readers
@pytest.mark.parametrize(
    ("level", "value"),
    [
        ("Male", "male"),
        ("Male", "Male "),
        (" New York", "New\xa0 York"),
        ("Straße", "STRASSE"),
        ("02134", "2134"),
        ("02134", 2134),
        ("250.1", "250.10"),
        ("3", "3.0"),
        (True, "TRUE"),
    ],
)
def test_a_misspelling_is_refused_with_both_spellings(predict, level, value):
    with pytest.raises(ValueError, match="Column 'x' holds") as refusal:
        predict(fitted([level, "other"]), ["other", value])
    assert f"{value!r}, where training had {level!r}" in str(refusal.value)


def test_spellings_that_look_alike_are_spelled_out():
    with pytest.raises(ValueError, match=r"'e\\u0301', where training had '\\xe9'"):
        by_library(fitted(["\xe9", "other"]), ["e\u0301"])


@both_readers
def test_a_new_level_is_missing(predict):
    model = fitted(["Male", "10", "1.5", 7, pd.Interval(0, 10)])
    assert predict(model, ["Female", "1", "100", "15", "-7", "[0, 10)", 70]) == [-1] * 7


@both_readers
def test_case_counts_among_codes_that_often_differ_only_in_case(predict):
    assert predict(fitted([*"abcdefghijk", *"ABCDEFGHIJ"]), ["K"]) == [-1]


def test_a_level_that_no_row_has_is_not_judged():
    sizes = pd.Categorical(["S", "L"], ["s", "S", "L"], ordered=True)
    assert fitted(["S", "L"]).predict(pd.DataFrame({"x": sizes})).tolist() == [0, 1]


def test_training_takes_any_spelling_in_rows_that_do_not_count():
    schema, matrix = read_features(column(["Male", "male", "Female"]), rows=np.array([0, 2]))
    assert schema.column(0).levels == ("Female", "Male")
    assert_array_equal(matrix[:, 0], [1, np.nan, 0])


def test_the_training_tables_own_rare_spelling_stops_nothing():
    X, y = column(["Lyon", "Paris"] * 10 + ["LYON"]), np.arange(21.0) % 2
    weights = np.arange(21) < 20
    forest = bosco.RandomForestRegressor(5, warm_start=True).fit(X, y, weights)
    assert len(forest.set_params(n_estimators=6).fit(X, y, weights)) == 6
    assert bosco.oob_curve(forest, X, y)["oob_error"][-1] == 0
    assert (
        len(
            bosco.split_table(bosco.DecisionTreeRegressor().fit(X, y, weights), X, y, sample_weight=weights)[
                "gain"
            ]
        )
        == 1
    )
    assert bosco.bias_variance(bosco.DecisionTreeRegressor(), X, y, X, y, 10, 0).error < 0.05


def test_bias_variance_refuses_a_spelling_that_only_the_test_rows_have():
    X, y = column(["Lyon", "Paris"] * 10), np.arange(20.0) % 2
    with pytest.raises(ValueError, match="LYON"):
        bosco.bias_variance(bosco.DecisionTreeRegressor(), X, y, column(["LYON"]), [0.0], 10, 0)


def test_spelling_does_not_matter_in_a_column_that_no_split_uses():
    X = pd.DataFrame({"name": [f"Person {row}" for row in range(30)], "sex": ["Male", "Female"] * 15})
    tree = bosco.DecisionTreeClassifier().fit(X, X["sex"])
    assert tree.predict(X.assign(name="person 3")).tolist() == X["sex"].tolist()
    assert bosco.explain(tree, ["person 3", "Male"]).prediction == "Male"
    with pytest.raises(ValueError, match="'male', where training had 'Male'"):
        tree.predict(X.assign(name="person 3", sex="male"))
