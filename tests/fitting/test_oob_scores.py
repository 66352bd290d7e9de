"""A metric gets labels or probabilities, whichever it is made for."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification

from bosco import RandomForestClassifier


def fitted(metric, labels):
    X, y = make_classification(300, n_classes=len(labels), n_informative=4, flip_y=0.2, random_state=0)
    y = np.array(labels)[y]
    forest = RandomForestClassifier(40, oob_score=metric, random_state=0).fit(X, y)
    return forest.oob_score_, y, forest.oob_decision_function_


@pytest.mark.parametrize(
    ("metric", "labels", "passed"),
    [
        (metrics.roc_auc_score, ["no", "yes"], 1),
        (metrics.log_loss, [0, 1], 1),
        (metrics.brier_score_loss, [-1, 1], 1),
        (metrics.average_precision_score, [0, 1], 1),
        (metrics.average_precision_score, [1, 2], 0),  # its positive class is 1
        (partial(metrics.average_precision_score, pos_label="no"), ["no", "yes"], 0),
        (metrics.log_loss, ["a", "b", "c"], slice(None)),
        (partial(metrics.roc_auc_score, multi_class="ovr"), [0, 1, 2], slice(None)),
        (metrics.top_k_accuracy_score, [0, 1, 2], slice(None)),
        (lambda a, b: metrics.roc_auc_score(a, b), [0, 1], 1),
        (lambda y_true, y_score: y_score.std(), [0, 1], 1),
    ],
)
def test_a_metric_of_probabilities_gets_them(metric, labels, passed):
    score, y, shares = fitted(metric, labels)
    assert score == metric(y, shares[:, passed])


@pytest.mark.parametrize("metric", [metrics.balanced_accuracy_score, lambda a, b: np.mean(a == b)])
def test_any_other_metric_gets_labels(metric):
    score, y, shares = fitted(metric, ["no", "yes"])
    assert score == metric(y, np.array(["no", "yes"])[shares.argmax(axis=1)])


def test_several_yes_or_no_outputs_give_a_column_each():
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = (X[:, :2] + X[:, 2:] ** 3 > 0).astype(int)
    forest = RandomForestClassifier(40, oob_score=metrics.roc_auc_score, random_state=0).fit(X, y)
    assert forest.oob_score_ == metrics.roc_auc_score(y, forest.oob_decision_function_[:, 1])


def test_a_class_of_weight_zero_has_no_column():
    X, y = make_classification(300, n_classes=3, n_informative=4, random_state=0)
    forest = RandomForestClassifier(40, oob_score=metrics.log_loss, random_state=0)
    assert forest.fit(X, y, y > 0).oob_score_ == forest.fit(X[y > 0], y[y > 0]).oob_score_
