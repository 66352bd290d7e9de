import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import calibration, metrics

import bosco
from bosco.diagnostics.evaluation import ClassificationEvaluation, RegressionEvaluation

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(900, 3))
SIGNAL = X[:, 0] + RANDOM.normal(size=900)
TARGETS = {
    "two": (SIGNAL > 1) * 1,
    "three": np.array(list("abc"))[np.digitize(SIGNAL, [-1, 1])],
    "number": SIGNAL,
}


def fitted(target):
    kind = bosco.RandomForestRegressor if target == "number" else bosco.RandomForestClassifier
    return kind(20, random_state=0).fit(X[:500], TARGETS[target][:500]), X[500:], TARGETS[target][500:]


@pytest.mark.parametrize("target", TARGETS)
def test_each_score_is_that_of_the_scorer_of_its_name(target):
    found = bosco.evaluate(*fitted(target))
    assert found.scores == pytest.approx(
        {name: metrics.get_scorer(name)(*fitted(target)) for name in found.scores}
    )
    assert all(low < found.scores[name] < high for name, (low, high) in found.intervals.items())
    assert all(name in repr(found) and name in found._repr_html_() for name in found.scores)


def test_the_tables_of_a_classifier():
    model, rows, y = fitted("two")
    found, shares = bosco.evaluate(model, rows, y), model.predict_proba(rows)[:, 1]
    assert (
        found.confusion_matrix["predicted_1"].tolist()
        == metrics.confusion_matrix(y, model.predict(rows))[:, 1].tolist()
    )
    np.testing.assert_allclose(
        found.thresholds["recall"],
        [metrics.recall_score(y, shares >= cut) for cut in found.thresholds["threshold"]],
    )
    rate, probability = calibration.calibration_curve(y, (shares + 1e-9).clip(max=1), n_bins=10)
    np.testing.assert_allclose(
        [found.calibration["rate"], found.calibration["probability"]], [rate, probability], atol=1e-8
    )
    interval = binomtest(int((model.predict(rows) == y).sum()), len(y)).proportion_ci(method="wilson")
    assert found.intervals["accuracy"] == pytest.approx(tuple(interval))


def test_tied_rows_share_the_top_tenth():
    shares = np.repeat([0.9, 0.1], [20, 80])
    found = ClassificationEvaluation(
        1 * (np.arange(100) < 10), np.c_[1 - shares, shares], None, ["no", "yes"]
    )
    assert [found.gains[name][0] for name in ("share", "rate", "recall", "lift")] == [0.1, 0.5, 0.5, 5]


def test_the_positive_class_is_the_rarer_unless_it_is_named():
    model, rows, y = fitted("two")
    assert bosco.evaluate(model, rows, y).positive == 1
    assert bosco.evaluate(model, rows, y, 0).scores["recall"] == metrics.recall_score(
        y, model.predict(rows), pos_label=0
    )
    with pytest.raises(ValueError, match="not among the classes"):
        bosco.evaluate(model, rows, y, "yes")


def test_training_rows_are_refused_unless_they_are_asked_for():
    model = fitted("three")[0]
    with pytest.raises(ValueError, match="fitted on"):
        bosco.evaluate(model, X[:500], TARGETS["three"][:500])
    assert (
        bosco.evaluate(model, X[:500], TARGETS["three"][:500], allow_training_rows=True).scores["accuracy"]
        > 0.95
    )


@pytest.mark.filterwarnings("error")
def test_a_new_class_is_wrong_and_what_no_row_defines_is_nan():
    tree = bosco.DecisionTreeClassifier().fit([[0], [1]], ["a", "b"])
    found = bosco.evaluate(tree, [[-1], [-2], [-3]], ["a", "a", "c"])
    assert (found.scores["accuracy"], found.labels) == (2 / 3, ["a", "b", "c"])
    np.testing.assert_equal(found.classes["recall"], [1, np.nan, 0])
    assert np.isnan(bosco.evaluate(tree, [[-1]], ["a"]).intervals["roc_auc"]).all()


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_r2_is_the_same_in_any_unit(unit):
    found = RegressionEvaluation(SIGNAL * unit, X[:, 0] * unit, None)
    assert found.score("r2") == pytest.approx(metrics.r2_score(SIGNAL, X[:, 0]))
    assert -found.score("neg_mean_absolute_error") / unit == pytest.approx(abs(SIGNAL - X[:, 0]).mean())


def test_one_huge_target_hides_no_error():
    truth = np.append(np.arange(9.0), 1e18)
    assert RegressionEvaluation(truth, truth + 1, None).score("neg_mean_absolute_error") == pytest.approx(
        -0.9
    )


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize(("name", "truth"), [("r2", 0.5), ("accuracy", 0.75), ("roc_auc", 5 / 6)])
def test_an_interval_holds_the_true_value_95_times_in_100(name, truth, copies):
    groups, held = np.arange(200).repeat(copies) if copies > 1 else None, []
    for signal, noise in np.random.default_rng(0).normal(size=(300, 2, 200)).repeat(copies, axis=2):
        shares = 1 / (1 + np.exp(-signal))
        found = ClassificationEvaluation(1 * (signal + noise > 0), np.c_[1 - shares, shares], groups, [0, 1])
        low, high = (
            RegressionEvaluation(signal + noise, signal, groups) if name == "r2" else found
        ).interval(name)
        held.append(low < truth < high)
    assert 0.91 < np.mean(held) < 0.98
