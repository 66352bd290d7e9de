import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.tree
from sklearn.base import clone

import bosco
from bosco.export.sklearn import HAS_CATEGORIES

X = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)


def test_the_result_is_scikit_learns_through_and_through():
    forest = bosco.RandomForestClassifier(4, criterion="gain_ratio", random_state=0).fit(X, X[:, 0] > X[:, 1])
    converted = bosco.to_sklearn(forest)
    assert b"bosco" not in pickle.dumps(converted)
    np.testing.assert_allclose(converted.feature_importances_, forest.feature_importances_)
    assert sklearn.tree.export_text(converted[0]).startswith("|--- feature_")
    assert clone(converted).fit(X, X[:, 2] > 0).score(X, X[:, 2] > 0) > 0.9


def test_neighbouring_float32_values_are_safe():
    rows = np.array([[0.1], [np.nextafter(np.float32(0.1), 1, dtype=np.float32)]], np.float32)
    assert bosco.to_sklearn(bosco.DecisionTreeRegressor().fit(rows, [0, 1])).predict(rows).tolist() == [0, 1]


@pytest.mark.parametrize("values", [(20250103, 20250104), (1e-60, 2e-60), (1e60, 2e60), (1, 1 + 1e-15)])
def test_a_cut_that_narrowing_would_move_is_refused(values):
    rows = np.array(values, float)[:, None]
    tree = bosco.DecisionTreeRegressor().fit(rows, [0, 1])
    with pytest.raises(ValueError, match="could send training rows to the other side"):
        bosco.to_sklearn(tree)
    with pytest.raises(ValueError, match=r"cannot tell .* from .* in column 'x0'"):
        bosco.to_sklearn(tree, rows)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (np.arange(300).astype("M8[D]"), "scikit-learn does not read"),
        (np.arange(300).astype(str), "300 levels" if HAS_CATEGORIES else "only from version 1.10"),
    ],
)
def test_a_split_with_no_form_there_is_refused(values, reason):
    with pytest.raises(ValueError, match=reason):
        bosco.to_sklearn(
            bosco.DecisionTreeRegressor().fit(pd.DataFrame({"x": values}), np.arange(300) // 150)
        )


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, scipy.sparse.csc_matrix])
def test_given_rows_that_lie_on_cuts_reach_the_same_leaves(form):
    decimals = X.astype(np.float64).round(1)
    forest = bosco.RandomForestRegressor(5, random_state=0).fit(decimals, X.sum(axis=1))
    assert (forest.apply(decimals.astype(np.float32)) != forest.apply(decimals)).any()
    converted = bosco.to_sklearn(forest, form(decimals))
    np.testing.assert_array_equal(converted.apply(decimals), forest.apply(decimals))
    for made, member in zip(converted, forest, strict=True):
        np.testing.assert_allclose(made.tree_.threshold, member.tree_.threshold, rtol=2**-22)


@pytest.mark.skipif(not HAS_CATEGORIES, reason="It needs scikit-learn's category splits.")
def test_levels_that_only_bosco_reads_as_text_are_refused():
    bins = pd.DataFrame({"x": pd.cut(X[:, 0], 4)})
    months = pd.DataFrame({"x": pd.period_range("2024-01", periods=200, freq="M")})
    for rows, given in (bins, None), (bins, bins), (months, None), (months, months):
        tree = bosco.DecisionTreeRegressor().fit(rows, X[:, 0])
        with pytest.raises(ValueError, match="would take for unseen levels"):
            bosco.to_sklearn(tree, given)
        texts = rows.astype(str)
        np.testing.assert_array_equal(bosco.to_sklearn(tree, texts).predict(texts), tree.predict(rows))


@pytest.mark.parametrize(("scale", "decimals"), [(1, 1), (0.01, 4), (100, 0), (100, 2)])
@pytest.mark.parametrize("kind", [bosco.RandomForestRegressor, bosco.ExtraTreesRegressor])
def test_rounded_rows_reach_the_same_leaves_without_being_given(kind, scale, decimals):
    rows = (np.random.default_rng(0).normal(size=(4000, 3)) * scale).round(decimals)
    forest = kind(5, random_state=0).fit(rows[:500], rows[:500].sum(axis=1))
    for given in None, rows[:9]:
        np.testing.assert_array_equal(bosco.to_sklearn(forest, given).apply(rows), forest.apply(rows))


def test_rounded_float32_rows_reach_the_same_leaves_too():
    rows = np.random.default_rng(0).normal(size=(4000, 3)).round(1).astype(np.float32)
    forest = bosco.RandomForestRegressor(5, random_state=0).fit(rows[:500], rows[:500].sum(axis=1))
    np.testing.assert_array_equal(bosco.to_sklearn(forest).apply(rows), forest.apply(rows))


def test_the_shap_package_finds_boscos_values_in_the_result():
    import shap

    rows = X.astype(np.float64).round(1)
    forest = bosco.RandomForestRegressor(5, random_state=0).fit(rows, X.sum(axis=1))
    theirs = shap.TreeExplainer(bosco.to_sklearn(forest, rows)).shap_values(rows)
    np.testing.assert_allclose(theirs, bosco.shap_values(forest, rows).values, atol=1e-9)


@pytest.mark.skipif(not HAS_CATEGORIES, reason="It needs scikit-learn's category splits.")
@pytest.mark.parametrize(
    "levels", [[1, 2, 3], ["1", "2", "03"], pd.Categorical([1, 2, 3], [3, 1, 2], ordered=True)]
)
def test_levels_that_shap_would_take_for_numbers_are_refused_unless_allowed(levels):
    rows = pd.DataFrame({"x": levels})
    tree = bosco.DecisionTreeRegressor(
        categorical_features=["x"] if isinstance(levels, list) else "auto"
    ).fit(rows, [5, -5, 4])
    with pytest.raises(ValueError, match=r"category of numbers.*allow_numeric_levels=True"):
        bosco.to_sklearn(tree, rows)
    assert bosco.to_sklearn(tree, allow_numeric_levels=True).predict(rows).tolist() == [5, -5, 4]


@pytest.mark.parametrize("spread", [lambda counts: counts / 7, lambda counts: (counts - 0.3) / counts.std()])
def test_a_grid_that_is_not_round_needs_its_rows(spread):
    rows = spread(np.random.default_rng(0).integers(60, size=(600, 3)))
    forest = bosco.RandomForestRegressor(5, random_state=0).fit(rows, rows.sum(axis=1))
    with pytest.raises(ValueError, match=r"not round.*to_sklearn\(model, X\)"):
        bosco.to_sklearn(forest)
    np.testing.assert_array_equal(bosco.to_sklearn(forest, rows).apply(rows), forest.apply(rows))
