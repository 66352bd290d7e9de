"""Pickles and copies, which go through the same versioned state as files."""

import copy
import enum
import pickle

import joblib
import numpy as np
import pytest

import bosco
from random_models import random_case
from sameness import assert_equal, assert_same_model

X = np.random.default_rng(0).normal(size=(60, 3))


class Colour(enum.Enum):
    RED, BLUE = range(2)


class Tagged(bosco.RandomForestClassifier):
    def __init__(self, tag="none", oob_score=False, random_state=None, class_weight=None):
        super().__init__(30, oob_score=oob_score, random_state=random_state, class_weight=class_weight)
        self.tag = tag


def agreement(truth, predicted):
    return np.mean(truth == predicted)


def repickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("duplicate", [repickled, copy.deepcopy])
def test_a_random_model_loses_nothing(duplicate, seed):
    model, rows = random_case(seed)
    assert_same_model(duplicate(model), model, rows)


@pytest.mark.parametrize("duplicate", [repickled, copy.deepcopy, copy.copy])
def test_subclasses_and_users_own_objects_survive(duplicate):
    y = [Colour(int(value > 0)) for value in X[:, 0]]
    forest = Tagged("mine", agreement, np.random.RandomState(0), "balanced").fit(X, y)
    forest.notes, forest._private, forest[3].remark = {"by": Colour.RED}, 7, "odd"
    found = duplicate(forest)
    assert (type(found), found.tag, found.oob_score) == (Tagged, "mine", agreement)
    assert (found.notes, found._private, found.class_weight) == (forest.notes, 7, forest.class_weight)
    assert [getattr(member, "remark", None) for member in found][2:5] == [None, "odd", None]
    assert found.predict(X).tolist() == y
    assert_equal(found.random_state.get_state(), forest.random_state.get_state())


def test_an_unfitted_estimator_and_one_that_refers_to_itself():
    assert repickled(Tagged("mine")).get_params() == Tagged("mine").get_params()
    tree = bosco.DecisionTreeRegressor().fit(X, X[:, 0])
    tree.me = tree
    found = repickled(tree)
    assert found.me is found


def test_a_pickle_names_no_part_of_the_engine():
    forest = bosco.RandomForestRegressor(5, quantiles=True).fit(X, X[:, 0])
    assert forest[0].tree_.node_count > 1
    content = pickle.dumps(forest)
    assert not [name for name in (b"bosco.engine", b"bosco.model", b"bosco.data") if name in content]
    assert_equal(pickle.loads(content).predict_interval(X, 0.5), forest.predict_interval(X, 0.5))


def test_a_state_from_a_newer_release_is_refused():
    state = bosco.DecisionTreeRegressor().fit(X, X[:, 0]).__getstate__()
    state["_stored"]["version"] += 1
    with pytest.raises(ValueError, match="newer Bosco"):
        bosco.DecisionTreeRegressor().__setstate__(state)


def test_joblib_may_map_the_arrays_read_only(tmp_path):
    forest = bosco.RandomForestClassifier(3).fit(X, X[:, 0] > 0)
    joblib.dump(forest, tmp_path / "forest")
    assert_equal(joblib.load(tmp_path / "forest", mmap_mode="r").predict_proba(X), forest.predict_proba(X))
