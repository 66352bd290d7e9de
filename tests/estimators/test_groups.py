"""`groups`, scorers' names, and pruning by the Brier score."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import metrics
from sklearn.model_selection import GroupKFold, cross_validate

import bosco
from bosco.fitting.folds import deal_folds

RANDOM = np.random.default_rng(0)
GROUPS = RANDOM.permutation(np.arange(150).repeat(4))
X, Y = RANDOM.normal(size=(150, 3))[GROUPS], RANDOM.normal(size=150)[GROUPS]  # the target is noise


def forest(**parameters):
    return bosco.RandomForestRegressor(60, random_state=0, **parameters)


def test_out_of_bag_figures_hold_for_new_groups():
    plain, grouped = (forest(oob_score=True, quantiles=True).fit(X, Y, groups=own) for own in (None, GROUPS))
    assert plain.oob_score_ > 0.9 > 0 > grouped.oob_score_
    assert bosco.oob_curve(grouped, X, Y)["oob_error"][-1] > Y.var()
    importance = bosco.oob_importance(grouped, X, Y)
    assert (abs(importance["importance"]) < 3 * importance["std_error"]).all()
    assert (importance["std_error"] > 0.035).all()  # counted by rows, it would be half as large
    low, high = grouped.predict_interval(RANDOM.normal(size=(2000, 3)), 0.9).T
    new = RANDOM.normal(size=2000)
    assert 0.82 < np.mean((low <= new) & (new <= high)) < 0.97


def test_groups_are_drawn_whole_whatever_their_names_and_are_saved(tmp_path):
    model = forest(n_jobs=2).fit(X, Y, None, pd.Series([f"c{group}" for group in GROUPS]))
    bosco.save(model, tmp_path / "m")
    same = forest(n_jobs=1).fit(X, Y, groups=GROUPS)
    for drawn, again in zip(
        bosco.load(tmp_path / "m").estimators_samples_, same.estimators_samples_, strict=True
    ):
        assert (np.bincount(GROUPS[drawn]) % 4 == 0).all()
        assert drawn.tolist() == again.tolist()


def test_weights_multiply_a_groups_draws():
    weights = RANDOM.integers(3, size=len(Y))
    model, rows = forest().fit(X, Y, weights, GROUPS), np.arange(len(Y)).repeat(weights)
    np.testing.assert_allclose(
        model.predict(X), forest().fit(X[rows], Y[rows], groups=GROUPS[rows]).predict(X)
    )


def test_pruning_keeps_groups_whole():
    leaves = [
        bosco.DecisionTreeRegressor(ccp_alpha="1se").fit(X, Y, groups=own).get_n_leaves()
        for own in (None, GROUPS)
    ]
    assert leaves[0] > 50 > 1 == leaves[1]


def test_groups_are_routed():
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(
            forest(oob_score=True), X, Y, cv=GroupKFold(2), params={"groups": GROUPS}, return_estimator=True
        )
    assert all(model.oob_score_ < 0.1 for model in found["estimator"])


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (GROUPS[1:], "each of the 600 rows"),
        (np.zeros(600), "only one group"),
        ([None, *GROUPS[1:]], "missing value in row 0"),
    ],
)
def test_bad_groups(groups, message):
    with pytest.raises(ValueError, match=message):
        forest().fit(X, Y, groups=groups)


def test_a_warm_start_cannot_mix_ways_of_drawing():
    model = forest(oob_score=True, warm_start=True).fit(X, Y).set_params(n_estimators=70)
    with pytest.raises(ValueError, match="same groups"):
        model.fit(X, Y, groups=GROUPS)


def test_oob_score_takes_a_scorers_name():
    y = np.where(Y > 0.5, "yes", "no")
    model = bosco.RandomForestClassifier(oob_score="roc_auc", random_state=0).fit(X, y, groups=GROUPS)
    assert model.oob_score_ == metrics.roc_auc_score(y, model.oob_decision_function_[:, 1])
    model = forest(oob_score="neg_mean_absolute_error").fit(X, Y)
    assert model.oob_score_ == -metrics.mean_absolute_error(Y, model.oob_prediction_)
    for name, message in (("auc", "not among the names"), ("roc_auc", "scores classes")):
        with pytest.raises(ValueError, match=message):
            forest(oob_score=name).fit(X, Y)


def test_a_rare_outcome_keeps_its_segment():
    random = np.random.default_rng(0)
    rows = random.integers(7, size=(2000, 2))
    y = random.random(2000) < np.where(rows[:, 0] == 6, 0.31, 0.02)
    tree = bosco.DecisionTreeClassifier(ccp_alpha="1se").fit(rows, y)
    assert (tree.get_n_leaves(), tree.tree_.threshold[0]) == (2, 5.5)
    assert tree.pruning_table_["cv_error"][-1] == pytest.approx(y.mean())


@pytest.mark.parametrize("n_classes", [2, 40])
def test_the_brier_score_is_that_of_a_plain_loop(n_classes):
    random = np.random.default_rng(0)
    rows, y, losses = random.normal(size=(600, 3)), random.permutation(600) % n_classes, np.zeros(600)
    table = bosco.DecisionTreeClassifier(ccp_alpha="cv", max_depth=3).fit(rows, y).pruning_table_
    for held in deal_folds(y[:, None], True, 10, 0) == np.arange(10)[:, None]:
        shares = (
            bosco.DecisionTreeClassifier(max_depth=3).fit(rows[~held], y[~held]).predict_proba(rows[held])
        )
        losses[held] = ((shares - np.eye(n_classes)[y[held]]) ** 2).sum(axis=1) / 2
    assert (table["cv_brier"][0], table["brier_std_error"][0]) == pytest.approx(
        (losses.mean(), losses.std() / 600**0.5)
    )
