"""Bad input names its cause, and leaves a fitted model as it was."""

import numpy as np
import pytest
import scipy.sparse
from sklearn.exceptions import NotFittedError

from bosco import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestClassifier, RandomForestRegressor

ESTIMATORS = [DecisionTreeClassifier, DecisionTreeRegressor, RandomForestClassifier, RandomForestRegressor]
X, y = [[0, 1], [1, 0], [2, 2]], [0, 1, 1]


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize(
    ("parameters", "arguments", "cause"),
    [
        ({}, (np.empty((0, 3)), []), "0 sample"),
        ({}, ([[0, 1, 2], [1]], [0, 1]), "ragged"),
        ({}, (np.eye(3), [0, 1]), "3 rows and y has 2"),
        ({}, (np.eye(3), [0, np.nan, 1]), "NaN"),
        ({}, (np.eye(3), y, [1, -1, 1]), "(?i)negative"),
        ({}, (np.eye(3), y, [0, 0, 0]), "zero"),
        ({"max_depth": 0}, (np.eye(3), y), "max_depth"),
        ({"criterion": "best"}, (np.eye(3), y), "criterion"),
        ({"n_jobs": 0}, (np.eye(3), y), "n_jobs"),
        ({"monotonic_cst": [1]}, (np.eye(3), y), "monotonic_cst has shape 1"),
        ({"monotonic_cst": [1, 0, 2]}, (np.eye(3), y), "-1, 0 or 1"),
        ({"monotonic_cst": [1]}, ([["a"], ["b"], ["c"]], y), "Categorical features cannot"),
        ({"categorical_features": [0]}, (scipy.sparse.eye(3), y), "(?i)sparse"),
    ],
)
def test_a_failed_fit_names_the_cause_and_keeps_the_model(kind, parameters, arguments, cause):
    model = kind(random_state=0).fit(X, y)
    before = model.predict(X)
    with pytest.raises(ValueError, match=cause):
        model.set_params(**parameters).fit(*arguments)
    assert model.n_features_in_ == 2
    assert np.array_equal(model.predict(X), before)


@pytest.mark.parametrize(
    ("model", "target", "cause"),
    [
        (RandomForestRegressor(bootstrap=False, oob_score=True), y, "bootstrap=True"),
        (RandomForestRegressor(bootstrap=False, max_samples=2), y, "max_samples"),
        (RandomForestRegressor(max_samples=1e12), y, "max_samples"),
        (DecisionTreeRegressor(criterion="poisson"), [1, -1, 1], "negative"),
        (DecisionTreeRegressor(), [1e308, -1e308, 0], "too large"),
        (DecisionTreeClassifier(class_weight={0: -1}), y, "class_weight"),
        (DecisionTreeClassifier(class_weight=[{}, {}]), y, "class_weight"),
        (DecisionTreeClassifier(monotonic_cst=[1, 0]), [0, 1, 2], "multiclass"),
    ],
)
def test_parameters_that_do_not_suit_each_other_or_the_target(model, target, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(X, target)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_prediction_needs_a_fit_and_the_same_columns(kind):
    with pytest.raises(NotFittedError):
        kind().predict(X)
    with pytest.raises(ValueError, match="3 features"):
        kind().fit(X, y).predict(np.eye(3))


@pytest.mark.parametrize(
    "name", ["max_depth", "min_samples_leaf", "min_samples_split", "max_leaf_nodes", "max_features"]
)
def test_huge_limits_do_not_overflow(name):
    expected = 1 if name.startswith("min") else 2
    assert DecisionTreeClassifier(**{name: 10**30}).fit(X, y).get_n_leaves() == expected
