"""scikit-learn's own checks of an estimator, and Bosco inside its tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
import sklearn.ensemble
import sklearn.tree
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, BaggingRegressor
from sklearn.feature_selection import SelectFromModel
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import bosco

TREES = [bosco.DecisionTreeClassifier(), bosco.DecisionTreeRegressor()]
FORESTS = [
    kind(n_estimators=5)
    for kind in (
        bosco.RandomForestClassifier,
        bosco.RandomForestRegressor,
        bosco.ExtraTreesClassifier,
        bosco.ExtraTreesRegressor,
    )
]


def expected_failures(estimator):
    if not getattr(estimator, "bootstrap", False):
        return {}
    reason = (
        "Weights are chances of being drawn, so they equal repeated rows only on average, as in scikit-learn."
    )
    return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")}


@parametrize_with_checks(TREES + FORESTS, expected_failed_checks=expected_failures)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("ours", TREES + FORESTS, ids=lambda estimator: type(estimator).__name__)
def test_the_parameters_and_defaults_are_those_of_scikit_learn(ours):
    name = type(ours).__name__
    theirs = getattr(sklearn.tree if name.startswith("Decision") else sklearn.ensemble, name)().get_params()
    theirs |= {"categorical_features": "auto"}
    assert {name: type(ours)().get_params()[name] for name in theirs} == theirs


@pytest.mark.parametrize(
    "parameters",
    [
        {"max_depth": 3},
        {"max_leaf_nodes": 9},
        {"min_samples_leaf": 0.05},
        {"min_samples_split": 90},
        {"min_impurity_decrease": 90.0},
        {"max_depth": 3, "criterion": "poisson"},
        {"max_depth": 2, "criterion": "absolute_error"},
        {"max_depth": 3, "monotonic_cst": [1, 0, -1, 1, 0, 0, 1, 0, 1, -1]},
    ],
    ids=str,
)
def test_a_tree_without_ties_has_the_arrays_of_scikit_learn(parameters):
    X, y = load_diabetes(return_X_y=True)
    rng = np.random.default_rng(0)
    X, y, w = X.astype(np.float32), y + rng.random(len(y)), rng.uniform(0.5, 2, len(y))
    ours, theirs = (kind.DecisionTreeRegressor(**parameters).fit(X, y, w) for kind in (bosco, sklearn.tree))
    for name in ("children_left", "children_right", "feature", "n_node_samples"):
        assert np.array_equal(getattr(ours.tree_, name), getattr(theirs.tree_, name)), name
    for name in ("threshold", "value", "impurity", "weighted_n_node_samples"):
        np.testing.assert_allclose(
            getattr(ours.tree_, name), getattr(theirs.tree_, name), 1e-7, 1e-7, err_msg=name
        )
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    assert np.array_equal(ours.apply(X), theirs.apply(X))
    assert (ours.decision_path(X) != theirs.decision_path(X)).nnz == 0
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), bosco.RandomForestClassifier(20, random_state=0)),
        make_pipeline(
            SelectFromModel(bosco.ExtraTreesClassifier(20, random_state=0)), bosco.DecisionTreeClassifier()
        ),
        GridSearchCV(bosco.DecisionTreeClassifier(), {"max_depth": [2, 4]}, cv=2, n_jobs=2),
        CalibratedClassifierCV(bosco.RandomForestClassifier(10, random_state=0), cv=2),
        AdaBoostClassifier(bosco.DecisionTreeClassifier(max_depth=1), random_state=0),
        BaggingClassifier(bosco.DecisionTreeClassifier(), random_state=0),
    ],
    ids=["Pipeline", "SelectFromModel", "GridSearchCV", "Calibrated", "AdaBoost", "Bagging"],
)
def test_it_learns_inside_the_tools_of_scikit_learn(model):
    assert cross_val_score(model, *load_breast_cancer(return_X_y=True), cv=2).mean() > 0.89


def test_bagged_trees_beat_one_tree():
    X, y = load_diabetes(return_X_y=True)
    tree = bosco.DecisionTreeRegressor()
    assert (
        cross_val_score(BaggingRegressor(tree, random_state=0), X, y).mean()
        > cross_val_score(tree, X, y).mean() + 0.3
    )


def test_inspection_reads_a_frame_with_text():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.random(400), "town": rng.choice(["a", "b"], 400), "noise": rng.random(400)})
    y = X["size"] + 3 * (X["town"] == "b")
    forest = bosco.RandomForestRegressor(20, random_state=0).fit(X, y)
    effects = partial_dependence(forest, X, ["town"], categorical_features=["town"])["average"][0]
    assert effects[1] - effects[0] == pytest.approx(3, abs=0.1)
    assert permutation_importance(forest, X, y, random_state=0).importances_mean.argsort().tolist() == [
        2,
        0,
        1,
    ]
    assert np.array_equal(pickle.loads(pickle.dumps(forest)).predict(X), forest.predict(X))


@pytest.mark.parametrize(
    ("interface", "kind"), [("spmatrix", sparse.csr_matrix), ("sparray", sparse.csr_array)]
)
def test_paths_come_in_the_configured_sparse_interface(interface, kind):
    X = [[0], [1]]
    forest = bosco.RandomForestClassifier(2).fit(X, [0, 1])
    with sklearn.config_context(sparse_interface=interface):
        found = forest.decision_path(X)[0], forest[0].decision_path(X), forest[0].tree_.decision_path(X)
    assert list(map(type, found)) == [kind] * 3
