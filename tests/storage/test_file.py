import errno
import os
import pickle
import stat
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.exceptions import NotFittedError

import bosco
from bosco.storage.records import estimator
from random_models import random_case
from sameness import assert_equal, assert_same_model

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(
    {"a": RANDOM.normal(size=200), "b": RANDOM.integers(9, size=200), "c": RANDOM.choice(list("pqrs"), 200)}
)
Y = (X["a"] + (X["c"] == "q") + RANDOM.normal(size=200)).to_numpy()


@pytest.mark.parametrize("seed", range(int(os.environ.get("BOSCO_TEST_SEEDS", "18"))))
def test_a_random_model_loses_nothing(seed, reload, path):
    model, rows = random_case(seed)
    loaded, written = reload(model), path.read_bytes()
    assert_same_model(loaded, model, rows)
    reload(loaded)
    assert path.read_bytes() == written


@pytest.mark.parametrize(
    "parameters",
    [
        {"ccp_alpha": "cv"},
        {"ccp_alpha": 0.01, "max_leaf_nodes": 30},
        {"ccp_alpha": "1se", "multiway": True},
        {"monotonic_cst": {"a": 1}},
    ],
)
@pytest.mark.parametrize("kind", [bosco.DecisionTreeClassifier, bosco.DecisionTreeRegressor])
def test_a_loaded_tree_is_pruned_and_explained_as_before(kind, parameters, reload):
    y = Y > 0 if kind is bosco.DecisionTreeClassifier else Y
    tree = kind(**parameters).fit(X[:150], y[:150])
    loaded = reload(tree)
    assert_same_model(loaded, tree, X)
    found, wanted = (one.prune(X[150:], y[150:]) for one in (loaded, tree))
    assert_equal(found.apply(X), wanted.apply(X))
    np.testing.assert_allclose(found.tree_.value, wanted.tree_.value, rtol=1e-14)  # leaves merge in any order
    assert_same_model(reload(wanted), wanted, X)
    assert str(bosco.explain(loaded, X[:1])) == str(bosco.explain(tree, X[:1]))
    assert_equal(bosco.shap_values(loaded, X).values, bosco.shap_values(tree, X).values)
    assert bosco.to_sql(loaded) == bosco.to_sql(tree)


@pytest.mark.parametrize("parameters", [{}, {"ccp_alpha": 0.02}, {"max_leaf_nodes": 20}])
def test_quantiles_and_out_of_bag_rows_are_kept(parameters, reload):
    forest = bosco.RandomForestRegressor(30, quantiles=True, oob_score=True, random_state=0, **parameters)
    loaded = reload(forest.fit(X, Y, np.arange(200) % 3))
    assert_same_model(loaded, forest, X)
    assert_equal(loaded.predict_quantiles(X), forest.predict_quantiles(X))
    assert_equal(loaded.predict_interval(X), forest.predict_interval(X))
    assert_equal(bosco.oob_curve(loaded, X, Y), bosco.oob_curve(forest, X, Y))
    with pytest.raises(ValueError, match="not the training data"):
        bosco.oob_importance(loaded, X, Y + 1)


def test_a_loaded_forest_grows_on_as_the_saved_one_does(reload):
    forest = bosco.RandomForestRegressor(3, warm_start=True, random_state=np.random.RandomState(1)).fit(X, Y)
    loaded = reload(forest)
    grown = [one.set_params(n_estimators=6).fit(X, Y).predict(X) for one in (loaded, forest)]
    assert_equal(*grown)


def test_members_merged_forests_and_members_without_bags(reload):
    forest = bosco.RandomForestRegressor(3).fit(X, Y)
    assert_same_model(reload(forest[2]), forest[2], X)
    assert_equal(reload(forest[2])._bag.counts(), forest[2]._bag.counts())
    forest.estimators_ += (
        bosco.ExtraTreesRegressor(2, criterion="absolute_error").fit(X[:90], Y[:90]).estimators_
    )
    assert_same_model(reload(forest), forest, X)
    del forest[1]._bag
    loaded = reload(forest)
    assert [hasattr(member, "_bag") for member in loaded] == [True, False, True, True, True]
    assert_equal(loaded.predict(X), forest.predict(X))


@pytest.mark.parametrize(
    ("rows", "y"),
    [
        (np.arange(1200.0)[:, None], np.arange(1200) % 2),
        (np.zeros((1, 1)), [3]),
        (np.eye(4, dtype=bool), [0, 1, 0, 1]),
        (scipy.sparse.eye_array(5, 100_000, format="csr"), [0, 1, 0, 1, 2]),
    ],
    ids=["deep", "one row", "booleans", "wide"],
)
def test_unusual_shapes(rows, y, reload):
    tree = bosco.DecisionTreeClassifier().fit(rows, y)
    assert_same_model(reload(tree), tree, rows)


def test_parameters_that_json_lacks(reload):
    given = {
        "class_weight": {True: 2.5, False: 1},
        "categorical_features": ("b",),
        "monotonic_cst": np.array([1, 0, 0]),
    }
    forest = bosco.RandomForestClassifier(30, oob_score=lambda *_: 0.25, max_depth=np.int64(3), **given)
    with pytest.warns(UserWarning, match="oob_score is saved as True"):
        loaded = reload(forest.fit(X, Y > 0))
    assert_equal({name: getattr(loaded, name) for name in given}, given)
    assert (loaded.oob_score, loaded.oob_score_, loaded.max_depth) == (True, 0.25, 3)


def test_what_cannot_be_saved_is_refused_and_nothing_is_written(path):
    class Mine(bosco.DecisionTreeRegressor):
        pass

    with pytest.raises(NotFittedError):
        bosco.save(bosco.DecisionTreeRegressor(), path)
    with pytest.raises(TypeError, match="Mine is a subclass"):
        bosco.save(Mine().fit(X, Y), path)
    tree = bosco.DecisionTreeRegressor().fit(X, Y)
    with pytest.raises(ValueError, match="not an ordinary file"):
        bosco.save(tree, path.parent)
    with pytest.raises(FileNotFoundError, match="no such folder"):
        bosco.save(tree, path / "inside")
    with pytest.raises(ValueError, match="max_depth"):
        bosco.save(tree.set_params(max_depth=-1), path)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_whole(fault, path, monkeypatch):
    def fail(_):
        raise fault

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(fault)):
        bosco.save(bosco.DecisionTreeRegressor().fit(X, Y), path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"old", [path])


@pytest.mark.skipif(os.name == "nt", reason="It needs POSIX modes and links.")
def test_saving_again_keeps_a_files_mode_and_a_link_to_it(path):
    path.touch(0o600)
    (link := path.with_name("latest")).symlink_to(path)
    bosco.save(bosco.DecisionTreeRegressor().fit(X, Y), link)
    assert (link.is_symlink(), stat.S_IMODE(path.stat().st_mode)) == (True, 0o600)
    assert bosco.load(path).n_features_in_ == 3


def test_an_older_format_is_migrated(path, monkeypatch):
    bosco.save(bosco.DecisionTreeRegressor(max_depth=2).fit(X, Y), path)
    monkeypatch.setattr(estimator, "VERSION", 3)
    settings = {"max_depth": 7, "max_features_": 3, "set_aside_": []}
    monkeypatch.setitem(estimator.MIGRATIONS, 2, lambda fields, _: fields.record | {"settings": settings})
    assert bosco.load(path).get_params() == bosco.DecisionTreeRegressor(max_depth=7).get_params()


def test_files_are_small(reload, path):
    random = np.random.default_rng(0)
    rows = random.normal(size=(3000, 4)).astype(np.float32)
    reload(bosco.RandomForestClassifier(3).fit(rows[:500], np.arange(500) % 100))
    assert path.stat().st_size < 20_000
    forest = bosco.RandomForestRegressor(20, random_state=0).fit(rows, random.normal(size=3000))
    reload(forest)
    assert 10 * path.stat().st_size < len(pickle.dumps(bosco.to_sklearn(forest)))


@pytest.mark.parametrize("names", [{"b"}, frozenset("b"), {"b": 0}.keys()])
def test_a_parameter_that_is_any_collection_loads(names, reload):
    tree = bosco.DecisionTreeRegressor(categorical_features=names).fit(X, Y)
    assert reload(tree).categorical_features == ("b",)
    assert_equal(reload(tree).fit(X, Y).predict(X), tree.predict(X))


def test_what_would_not_load_is_not_saved(path):
    tree = bosco.DecisionTreeRegressor().fit(X, Y)
    tree.metadata_ = "a note"
    with pytest.raises(ValueError, match="Cannot save this model: metadata_ is of the wrong type"):
        bosco.save(tree, path)
    assert not path.exists()


def squeezable_models():
    """Each unpacks to far more than its compressed size, in another way."""
    X = np.arange(900.0)[:, None]
    yield bosco.RandomForestClassifier(30, oob_score=True).fit(X, np.arange(900) // 3)
    yield bosco.RandomForestRegressor(300, quantiles=True).fit(X[:3], [1, 1, 1])
    yield bosco.DecisionTreeRegressor().fit(scipy.sparse.eye_array(2, 100_000), [0, 1])
    yield bosco.DecisionTreeClassifier().fit(X[:2], np.array(["a", "b"], "U500000"))
    tree = bosco.DecisionTreeRegressor().fit(X[:2], [0, 1])
    tree.metadata_ = {"text": "a" * 100_000, "array": np.zeros([1] * 12)}
    yield tree


def test_what_save_writes_is_never_too_large_for_load(tmp_path, monkeypatch):
    monkeypatch.setattr("bosco.storage.file.LEAST_LIMIT", 1000)
    monkeypatch.setattr("bosco.storage.file.MOST_GROWTH", 20)
    for model in squeezable_models():
        bosco.save(model, path := tmp_path / "model")
        with zipfile.ZipFile(path) as archive:
            assert "padding" in archive.namelist()
        assert type(bosco.load(path)) is type(model)
