"""A model with a base, weighted trees and a link means the same to every reader."""

import copy

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import bosco
from bosco.estimators.base import model_of
from bosco.model import Classification, Model
from bosco.model.combination import Combination

X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
LABELS = np.array(["no", "yes", "maybe"])
WEIGHTS = (0.5, 2.0, -1.25)


def logistic(raw):
    share = 1 / (1 + np.exp(-raw[0]))
    return [1 - share, share]


def softmax(raw):
    highest = np.maximum(np.maximum(raw[0], raw[1]), raw[2])
    powers = [np.exp(one - highest) for one in raw]
    return [power / sum(powers[1:], powers[0]) for power in powers]


def power_of_shares(raw):
    return softmax([2 * np.log(np.maximum(one, 0.01)) for one in raw])


CASES = {
    "numbers": (bosco.RandomForestRegressor, X.a, Combination(weights=WEIGHTS, base=(7.0,))),
    "logistic": (bosco.RandomForestRegressor, X.a, Combination(False, WEIGHTS, (-0.25,), logistic)),
    "softmax": (
        bosco.RandomForestRegressor,
        X[["a", "b", "a"]],
        Combination(False, WEIGHTS, (0, 1, -1), softmax),
    ),
    "shares": (
        bosco.RandomForestClassifier,
        np.arange(60) % 3,
        Combination(False, WEIGHTS, (), power_of_shares),
    ),
    "votes": (bosco.RandomForestClassifier, np.arange(60) % 3, Combination(True, WEIGHTS)),
}


@pytest.fixture(params=CASES)
def case(request):
    """An estimator that holds such a model; and its raw predictions and values, worked out tree by tree."""
    kind, y, combination = CASES[request.param]
    forest = kind(3, max_depth=3, random_state=0).fit(X, np.asarray(y))
    grown = model_of(forest)
    each = np.array([grown.member(index).predict_values(X.to_numpy()) for index in range(3)])
    if combination.hard_voting:
        each = np.eye(3)[each.argmax(axis=2)]
    raw = np.average(each * np.array(WEIGHTS)[:, None, None], axis=0) + (combination.base or 0)
    values = np.array(combination.link(list(raw.T))).T if combination.link else raw
    task = Classification(1, [LABELS[: values.shape[1]]]) if values.shape[1] > 1 else grown.task
    holder = copy.copy(forest.estimators_[0])
    holder._model = Model(grown.schema, task, grown.trees, combination)
    return holder, raw, values


def test_predictions(case):
    holder, _, values = case
    model, matrix = model_of(holder), X.to_numpy()
    np.testing.assert_allclose(model.predict_values(matrix), values, atol=1e-12)
    np.testing.assert_allclose(model.predict_values(matrix[:1]), values[:1], atol=1e-12)
    assert holder.predict(X).tolist() == pytest.approx(model.task.predictions(values).tolist())


def test_shap_values_add_up_to_the_raw_prediction(case):
    holder, raw, _ = case
    found = bosco.shap_values(holder, X)
    np.testing.assert_allclose(
        (found.base_values + found.values.sum(axis=1)).reshape(raw.shape), raw, atol=1e-12
    )


def test_sql(case, engine):
    holder, _, values = case
    engine.fill(X)
    assert engine.select(bosco.to_sql(holder, engine.dialect)) == pytest.approx(holder.predict(X).tolist())
    if values.shape[1] > 1:
        found = engine.select(bosco.to_sql(holder, engine.dialect, probability_of="yes"))
        np.testing.assert_allclose(found, values[:, 1], atol=1e-12)


def test_python(case):
    holder, _, values = case
    module = {}
    exec(bosco.to_python(holder), module)
    np.testing.assert_allclose(list(map(module["_values"], X.to_dict("records"))), values, atol=1e-12)


def test_onnx(case):
    holder, _, values = case
    session = onnxruntime.InferenceSession(bosco.to_onnx(holder).SerializeToString())
    found = session.run(None, {"X": np.ascontiguousarray(X)})[-1]
    np.testing.assert_allclose(found.reshape(values.shape), values, atol=1e-12)


@pytest.mark.parametrize("reader", [bosco.to_dict, bosco.to_sklearn, copy.deepcopy])
def test_a_reader_that_knows_only_the_mean_refuses(case, reader):
    with pytest.raises(ValueError, match="plain mean"):
        reader(case[0])
