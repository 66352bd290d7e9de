"""Forests: the bootstrap, out-of-bag scores, members, and results that threads cannot change."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import f1_score, r2_score, recall_score, roc_auc_score

from bosco import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from oracle import answers, check_every_node, splits

FORESTS = [RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor]


def towns(n_rows=600):
    rng = np.random.default_rng(0)
    size, town = rng.normal(size=n_rows), rng.integers(0, 40, n_rows)
    y = np.digitize(size + np.sin(town) + rng.normal(size=n_rows) / 2, [-0.5, 0.8])
    X = pd.DataFrame(
        {"size": size, "town": [f"town {number}" for number in town], "noise": rng.random(n_rows)}
    )
    return X.mask(rng.random(X.shape) < 0.05), y


@pytest.mark.parametrize("kind", FORESTS)
def test_threads_never_change_a_bit(kind):
    X, y = towns(4000)
    fits = [
        kind(20, min_samples_leaf=3, bootstrap=True, oob_score=True, n_jobs=n, random_state=0)
        for n in (1, 2, 7)
    ]
    assert len({(answers(forest.fit(X, y), X).tobytes(), forest.oob_score_) for forest in fits}) == 1


@pytest.mark.parametrize("kind", FORESTS)
def test_a_forest_is_the_mean_of_members_that_know_names_and_labels(kind):
    X, y = towns()
    forest = kind(7, max_depth=5, random_state=0).fit(X, y * 10)
    np.testing.assert_allclose(
        answers(forest, X), np.mean([answers(tree, X.iloc[:, ::-1]) for tree in forest], axis=0)
    )
    assert forest[0].predict(X).max() > 10
    assert np.array_equal(forest.apply(X)[:, 3], forest[3].apply(X))
    paths, starts = forest.decision_path(X)
    assert (paths[:, starts[3] : starts[4]] != forest[3].decision_path(X)).nnz == 0


@pytest.mark.parametrize("splitter", [RandomForestRegressor, ExtraTreesRegressor])
def test_prediction_sends_the_drawn_rows_where_growth_did(splitter):
    X, y = towns()
    forest = splitter(3, bootstrap=True, random_state=0).fit(X, y)
    for tree, rows in zip(forest, forest.estimators_samples_, strict=True):
        assert np.array_equal(
            tree.decision_path(X.iloc[rows]).sum(axis=0).A1, tree.tree_.weighted_n_node_samples
        )


def test_each_member_is_exact_on_its_own_draw():
    X, y = make_classification(80, 4, random_state=0)
    forest = RandomForestClassifier(3, max_features=None, random_state=0).fit(X, y)
    for tree, rows in zip(forest, forest.estimators_samples_, strict=True):
        assert check_every_node(tree, X, y, np.bincount(rows, minlength=80)) > 0


def test_a_members_clone_regrows_it_from_its_draw():
    X, y = make_classification(200, random_state=0)
    forest = RandomForestClassifier(2, random_state=0).fit(X, y)
    rows = forest.estimators_samples_[1]
    assert splits(clone(forest[1]).fit(X[rows], y[rows])) == splits(forest[1])


def test_a_tree_draws_63_percent_of_the_rows():
    forest = RandomForestRegressor(4, max_depth=1, random_state=0).fit(
        np.arange(50_000)[:, None], np.arange(50_000)
    )
    assert [len(set(rows)) / 50_000 for rows in forest.estimators_samples_] == pytest.approx(
        [0.632] * 4, abs=0.005
    )


def test_hard_voting_gives_each_tree_one_vote():
    X, y = towns()
    forest = RandomForestClassifier(9, max_depth=3, voting="hard", random_state=0).fit(X, y)
    votes = np.mean([np.eye(3)[tree.predict(X)] for tree in forest], axis=0)
    assert np.array_equal(forest.predict_proba(X), votes)
    assert not np.allclose(forest.set_params(voting="soft").predict_proba(X), votes)


def test_out_of_bag_predictions_equal_a_plain_loop():
    X, y = towns(700)
    forest = RandomForestRegressor(30, oob_score=True, random_state=0).fit(X, y)
    left_out = np.array([~np.isin(np.arange(700), rows) for rows in forest.estimators_samples_])
    expected = np.average([tree.predict(X) for tree in forest], weights=left_out, axis=0)
    np.testing.assert_allclose(forest.oob_prediction_, expected)
    assert forest.oob_score_ == pytest.approx(r2_score(y, expected))


def test_a_scoring_function_gets_the_real_labels():
    X, y = make_classification(200, random_state=0)
    labels = np.array(["no", "yes"])[y]
    forest = RandomForestClassifier(
        30, oob_score=lambda *both: f1_score(*both, pos_label="yes"), random_state=0
    )
    assert forest.fit(X, labels).oob_score_ == f1_score(y, forest.oob_decision_function_.argmax(axis=1))


def test_rows_that_were_never_out_of_bag_are_nan():
    X = np.arange(20)[:, None]
    with pytest.warns(UserWarning, match="do not have OOB scores"):
        forest = RandomForestRegressor(3, oob_score=True, random_state=0).fit(X, 100 + X[:, 0])
    always_drawn = set.intersection(*map(set, forest.estimators_samples_))
    assert set(np.flatnonzero(np.isnan(forest.oob_prediction_))) == always_drawn
    assert forest.oob_score_ > 0.8


def test_heavy_rows_still_get_out_of_bag_votes():
    X = np.arange(200)[:, None]
    forest = RandomForestClassifier(class_weight="balanced", oob_score=True, random_state=0).fit(
        X, X[:, 0] >= 195
    )
    assert not np.isnan(forest.oob_decision_function_).any()


def test_weights_are_chances_of_being_drawn():
    weights = np.tile([1, 2, 3], 100)
    forest = RandomForestRegressor(200, max_depth=1, random_state=0).fit(
        np.zeros((300, 1)), np.zeros(300), weights
    )
    drawn = np.bincount(np.concatenate(forest.estimators_samples_) % 3)
    assert drawn / drawn.sum() == pytest.approx([1 / 6, 2 / 6, 3 / 6], abs=0.01)


def test_the_scale_of_weights_changes_nothing():
    X = np.arange(100.0)[:, None]
    forest = RandomForestRegressor(10, max_samples=0.5, random_state=0)
    for weights in (np.ones(100), 1 + X[:, 0] % 7):
        assert np.array_equal(
            forest.fit(X, X[:, 0], weights).predict(X), forest.fit(X, X[:, 0], weights / 100).predict(X)
        )
    assert len(forest.estimators_samples_[0]) == 50


def test_a_weight_of_zero_drops_the_row():
    X, y = towns()
    kept = (np.arange(len(y)) % 3 > 0) & (X["town"] != "town 7").to_numpy()
    weighed, dropped = (RandomForestClassifier(40, oob_score=True, random_state=0) for _ in range(2))
    weighed.fit(X, y, kept), dropped.fit(X[kept], y[kept])
    assert np.array_equal(weighed.predict_proba(X), dropped.predict_proba(X))
    assert weighed.oob_score_ == dropped.oob_score_
    assert np.array_equal(
        weighed.estimators_samples_[0], np.flatnonzero(kept)[dropped.estimators_samples_[0]]
    )


def test_a_class_of_weight_zero_is_as_good_as_dropped():
    X, y = towns()
    weighed = RandomForestClassifier(5, random_state=0).fit(X, y, y != 1)
    dropped = RandomForestClassifier(5, random_state=0).fit(X[y != 1], y[y != 1])
    assert np.array_equal(weighed.predict_proba(X)[:, [0, 2]], dropped.predict_proba(X))


def test_balancing_raises_a_rare_classs_recall():
    X, y = make_classification(6000, 8, weights=[0.9], class_sep=0.6, random_state=0)

    def recall(**parameters):
        forest = RandomForestClassifier(30, random_state=0, **parameters).fit(X[:4000], y[:4000])
        return recall_score(y[4000:], forest.predict(X[4000:]))

    assert recall(class_weight="balanced") > recall() + 0.08
    assert recall(class_weight="balanced_subsample", max_depth=4) > recall(max_depth=4) + 0.2


@pytest.mark.parametrize("n_ids", [20, 400, 4000])
def test_random_ids_score_at_chance_out_of_bag(n_ids):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"id": [f"id {n}" for n in rng.integers(0, n_ids, 4000)]}), rng.integers(0, 2, 4000)
    forest = RandomForestClassifier(40, oob_score=True, random_state=0).fit(X, y)
    assert roc_auc_score(y, forest.oob_decision_function_[:, 1]) == pytest.approx(0.5, abs=0.04)


def test_ordering_levels_beats_their_codes():
    rng = np.random.default_rng(0)
    codes, others = rng.integers(0, 60, 2000), rng.normal(size=(2000, 3))
    X, y = (
        np.column_stack([codes, others]),
        rng.normal(size=60)[codes] + others[:, 0] + rng.normal(size=2000) / 2,
    )
    coded, ordered = (
        RandomForestRegressor(40, oob_score=True, categorical_features=which, random_state=0)
        for which in (None, [0])
    )
    assert ordered.fit(X, y).oob_score_ > coded.fit(X, y).oob_score_ + 0.03


def test_a_warm_start_grows_the_same_forest_in_steps():
    X, y = towns()
    stepwise = RandomForestClassifier(4, warm_start=True, random_state=0).fit(X, y)
    stepwise.set_params(n_estimators=30, oob_score=True).fit(X, y)
    at_once = RandomForestClassifier(30, oob_score=True, random_state=0).fit(X, y)
    assert np.array_equal(stepwise.oob_decision_function_, at_once.oob_decision_function_)
    with pytest.raises(ValueError, match=r"classes that the earlier trees lack: \[3\]"):
        stepwise.set_params(n_estimators=31).fit(X, y + 1)


def test_editing_the_members_changes_the_forest():
    X, y = towns()
    forest = RandomForestRegressor(5, random_state=0).fit(X, y)
    forest.estimators_ = forest.estimators_[:1]
    assert np.array_equal(forest.predict(X), forest[0].predict(X))
    forest.estimators_ += RandomForestRegressor(1).fit(X[["size"]], y).estimators_
    with pytest.raises(ValueError, match="same columns"):
        forest.predict(X)


def test_many_classes_do_not_make_a_large_model():
    rng = np.random.default_rng(0)
    forest = RandomForestClassifier(3, random_state=0).fit(rng.random((500, 4)), np.arange(500) % 100)
    assert len(pickle.dumps(forest)) < 100_000


def test_progress_goes_to_standard_error(capsys):
    RandomForestClassifier(7, verbose=1).fit(*towns())
    printed = capsys.readouterr()
    assert ("7/7" in printed.err, printed.out) == (True, "")
