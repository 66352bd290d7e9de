"""Programs edit `estimators_`. What no longer holds afterwards is refused."""

import pickle

import numpy as np
import pandas as pd
import pytest

import bosco

X = np.random.default_rng(0).normal(size=(200, 2))
y = X[:, 0]


def forest_on(target):
    return bosco.RandomForestRegressor(6, max_depth=2, quantiles=True, random_state=0).fit(X, target)


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        lambda forest: bosco.oob_curve(forest, X, y),
        lambda forest: bosco.oob_importance(forest, X, y),
        lambda forest: forest.estimators_samples_,
        lambda forest: forest.predict_quantiles(X),
        lambda forest: forest.set_params(warm_start=True, n_estimators=7).fit(X, y),
    ],
)
def test_a_refitted_member_has_no_rows_out_of_bag(call, stored):
    forest = forest_on(y)
    forest[2].fit(X, y)
    with pytest.raises(ValueError, match=r"no record of the rows|estimators_ has changed|kept no quantiles"):
        call(pickle.loads(pickle.dumps(forest)) if stored else forest)


def test_quantiles_do_not_pass_to_other_trees_of_the_same_seeds_and_shape():
    forest = forest_on(y)
    forest.estimators_ = forest_on(y + 1000).estimators_
    assert forest.predict(X).min() > 990
    for method in forest.predict_quantiles, forest.predict_interval:
        with pytest.raises(ValueError, match="estimators_ has changed"):
            method(X)
    with pytest.raises(ValueError, match="kept no quantiles"):
        pickle.loads(pickle.dumps(forest)).predict_quantiles(X)


def test_trees_of_other_classes_are_refused():
    forest, other = (bosco.RandomForestClassifier(2).fit(X, np.where(y > 0, "b", low)) for low in "ac")
    forest.estimators_ = other.estimators_
    with pytest.raises(ValueError, match="other columns or classes"):
        forest.predict_proba(X)


@pytest.mark.parametrize("container", [np.array, tuple])
def test_members_may_be_held_in_any_sequence(container, tmp_path):
    listed, forest = forest_on(y), forest_on(y)
    listed.estimators_, forest.estimators_ = listed.estimators_[::2], container(forest.estimators_)[::2]
    bosco.save(forest, tmp_path / "forest")
    for call in (
        lambda model: model.predict(X),
        lambda model: model.feature_importances_,
        lambda model: bosco.oob_curve(model, X, y),
        lambda model: str(bosco.explain(model, X[0])),
        lambda model: bosco.to_sklearn(model, X).predict(X),
        lambda model: model.set_params(warm_start=True, n_estimators=len(model) + 1).fit(X, y).predict(X),
    ):
        np.testing.assert_equal(call(forest), call(listed))
    assert len(bosco.load(tmp_path / "forest")) == 3


def test_members_that_are_pruned_on_the_training_rows_have_none_out_of_bag():
    forest = forest_on(y)
    forest.estimators_ = [member.prune(X + 0.1, y) for member in forest]
    assert len(bosco.oob_curve(forest, X, y)["oob_error"]) == 6
    forest.estimators_ = [member.prune(X, y) for member in forest]
    with pytest.raises(ValueError, match="no record of the rows"):
        bosco.oob_curve(forest, X, y)


def test_forests_merge_unless_their_columns_labels_differ():
    plain, first, other = (
        bosco.RandomForestRegressor(2).fit(table, y)
        for table in (X, pd.DataFrame(X), pd.DataFrame(X, columns=[7, 8]))
    )
    plain.estimators_ += first.estimators_
    assert plain.apply(X).shape == (200, 4)
    first.estimators_ = other.estimators_
    with pytest.raises(ValueError, match="other columns or classes"):
        first.predict(X)
