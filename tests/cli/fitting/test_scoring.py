import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from bosco.cli.fitting.scoring import evaluate


def test_figures_for_classes_equal_the_references():
    truth, predicted = np.random.default_rng(0).choice(list("abbc"), (2, 200))
    found = evaluate(truth, predicted, "classification", "")
    interval = binomtest(int((truth == predicted).sum()), 200).proportion_ci(method="wilson")
    assert (found.score.low, found.score.high) == pytest.approx(tuple(interval))
    assert found.confusion == metrics.confusion_matrix(truth, predicted).tolist()
    figures = [(one.precision, one.recall, one.f1, one.rows) for one in found.classes]
    np.testing.assert_allclose(
        np.transpose(figures), metrics.precision_recall_fscore_support(truth, predicted)
    )
    assert (found.baseline.guess, found.baseline.value) == ("b", np.mean(truth == "b"))


@pytest.mark.filterwarnings("error")
def test_a_figure_that_no_row_defines_is_none_and_brings_no_warning():
    found = evaluate(np.array(list("aab")), np.array(list("acc")), "classification", "")
    figures = [(one.rows, one.recall, one.precision, one.f1) for one in found.classes]
    assert figures == [(2, 0.5, 1, 2 / 3), (1, 0, None, 0), (0, None, 0, 0)]
    for labels in (np.zeros(3, int), np.arange(50)):
        assert evaluate(labels, labels, "classification", "").score.value == 1


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_r2_equals_the_reference_in_any_unit(unit):
    truth, noise = np.random.default_rng(0).normal(size=(2, 50))
    found = evaluate(truth * unit, (truth + noise / 2) * unit, "regression", "")
    assert found.score.value == pytest.approx(metrics.r2_score(truth, truth + noise / 2))
    assert found.errors["mae"] / unit == pytest.approx(np.abs(noise / 2).mean())


def test_one_huge_target_hides_no_error():
    truth = np.append(np.arange(9.0), 1e18)
    assert evaluate(truth, truth + 1, "regression", "").errors["mae"] == pytest.approx(0.9)


def test_the_interval_of_r2_holds_the_true_value_95_times_in_100():
    draws = np.random.default_rng(0).normal(size=(1000, 2, 200))
    scores = [evaluate(signal + noise, signal, "regression", "").score for signal, noise in draws]
    assert 0.93 < np.mean([score.low < 0.5 < score.high for score in scores]) < 0.97
