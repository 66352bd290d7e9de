import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import bosco
from bosco.explaining.attribution.importance import held_out_importance
from subtrees import losses
from tables import regression_table


def tree_losses(tree, X, y, hard):
    y = y.reshape(len(y), -1)
    if not hasattr(tree, "predict_proba"):
        return losses("squared_error", y, tree.predict(X))
    if hard:
        return losses(tree.criterion, y, tree.predict(X))
    tables = tree.predict_proba(X) if y.shape[1] > 1 else [tree.predict_proba(X)]
    errors = [table - np.eye(table.shape[1])[labels] for table, labels in zip(tables, y.T, strict=True)]
    return np.mean([(error**2).sum(axis=1) / 2 for error in errors], axis=0)


def rises(tree, X, y, donors, hard=False):
    """Rows x columns."""
    shuffled = [X.assign(**{name: X[name].to_numpy()[donors]}) for name in X]
    return np.array([tree_losses(tree, one, y, hard) - tree_losses(tree, X, y, hard) for one in shuffled]).T


def classes(y):
    return np.digitize(y, [0, 1.5])


SMALL = {"n_estimators": 3, "max_depth": 5, "random_state": 0}
MODELS = {
    "tree": (bosco.DecisionTreeRegressor(), lambda y: y),
    "pure leaves": (bosco.DecisionTreeClassifier(), classes),
    "two outputs": (bosco.RandomForestRegressor(**SMALL), lambda y: np.c_[y, y**2]),
    "mixed leaves": (bosco.RandomForestClassifier(**SMALL), classes),
    "two labels": (bosco.RandomForestClassifier(**SMALL), lambda y: np.c_[y > 1, classes(y)]),
    "hard votes": (bosco.RandomForestClassifier(**SMALL, voting="hard"), lambda y: np.c_[y > 1, classes(y)]),
}


@pytest.mark.parametrize("name", MODELS)
def test_two_rows_swap_their_values_as_plain_predictions_say(name):
    (model, target), (X, y) = MODELS[name], regression_table()
    y = target(y)
    trees = getattr(model.fit(X[:140], y[:140]), "estimators_", [model])
    for start in range(140, 150, 2):
        pair, truth = X[start : start + 2], y[start : start + 2]
        right = np.mean([rises(tree, pair, truth, [1, 0], name == "hard votes") for tree in trees], axis=0)
        found = held_out_importance(model, pair, truth)
        np.testing.assert_allclose(found["importance"], right.mean(axis=0), atol=1e-9)
        np.testing.assert_allclose(found["std_error"], right.std(axis=0, ddof=1) / 2**0.5, atol=1e-6)


def test_out_of_bag_importance_agrees_with_a_plain_loop():
    (X, y), rng = regression_table(3000), np.random.default_rng(0)
    X, y = X.iloc[np.argsort(y)], np.sort(y)  # donors must not be a row's neighbours
    forest, by_tree = bosco.RandomForestRegressor(20, random_state=0).fit(X, y), []
    for tree, drawn in zip(forest, forest.estimators_samples_, strict=True):
        rows = np.setdiff1d(np.arange(len(y)), drawn)
        by_tree.append(rises(tree, X.iloc[rows], y[rows], rng.permutation(len(rows))).mean(axis=0))
    found = bosco.oob_importance(forest, X, y)
    assert found["feature"].tolist() == list(X)
    assert (np.abs(found["importance"] - np.mean(by_tree, axis=0)) < 2 * found["std_error"]).all()
    assert (found["importance"] > 5 * found["std_error"]).all()


def test_noise_scores_about_0_however_many_values_it_has():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    X = pd.DataFrame({"hint": y ^ (rng.random(300) < 0.25), "row": rng.permutation(300)})
    X["name"] = rng.integers(100, size=300).astype(str)
    found = bosco.oob_importance(bosco.RandomForestClassifier(random_state=0).fit(X, y), X, y)
    assert found["importance"][0] > 4 * found["std_error"][0]
    assert (np.abs(found["importance"][1:]) < 2.5 * found["std_error"][1:]).all()


def test_threads_sparsity_and_rows_of_weight_0_change_no_bit():
    X, y = regression_table(3000)
    X, kept = X[["a", "b"]].fillna(0).to_numpy(), np.arange(3000) % 3 > 0
    forest = bosco.RandomForestRegressor(5, random_state=0, n_jobs=1)
    plain = bosco.oob_importance(forest.fit(X[kept], y[kept]), X[kept], y[kept])
    other = bosco.oob_importance(forest.set_params(n_jobs=3).fit(X, y, kept), scipy.sparse.csc_array(X), y)
    assert all(np.array_equal(plain[name], other[name]) for name in plain)


def test_the_training_data_is_recognised_in_any_library_and_nothing_else_is():
    X, y = regression_table()
    forest = bosco.RandomForestRegressor(5, random_state=0).fit(X, y, np.arange(len(y)) % 5)
    same = bosco.oob_importance(forest, pl.from_pandas(X[X.columns[::-1]]), pl.Series(y))
    assert np.array_equal(same["importance"], bosco.oob_importance(forest, X, y)["importance"])
    for other in (X[1:], y[1:]), (X[::-1], y[::-1]), (X, y + 1), (X.assign(a=X.a * 2), y):
        with pytest.raises(ValueError, match="not the training data"):
            bosco.oob_importance(forest, *other)
    forest.set_params(warm_start=True, n_estimators=6).fit(X, y + 1)
    with pytest.raises(ValueError, match="not all grown on the same rows"):
        bosco.oob_importance(forest, X, y)


def test_what_cannot_be_done_is_refused_with_its_cause():
    X, y = regression_table()
    tree = bosco.DecisionTreeClassifier().fit(X, y > 0)
    with pytest.raises(TypeError, match="needs a forest"):
        bosco.oob_importance(tree, X, y > 0)
    with pytest.raises(ValueError, match="without a bootstrap"):
        bosco.oob_importance(bosco.ExtraTreesRegressor(2).fit(X, y), X, y)
    with pytest.raises(ValueError, match="two rows"):
        held_out_importance(tree, X[:1], [True])
    with pytest.raises(ValueError, match="none of the model's classes"):
        held_out_importance(tree, X, np.where(y > 0, "yes", "no"))
    with pytest.raises(ValueError, match="n_repeats"):
        held_out_importance(tree, X, y > 0, n_repeats=0)


KINDS = [bosco.DecisionTreeClassifier, bosco.RandomForestRegressor, bosco.ExtraTreesClassifier]


@pytest.mark.parametrize("kind", KINDS)
def test_training_rows_are_refused_in_any_order_or_company(kind, tmp_path):
    X, y = regression_table(3000)
    y = classes(y)
    model = kind(**{"n_estimators": 3} if "Decision" not in kind.__name__ else {}).fit(X[:2000], y[:2000])
    bosco.save(model, tmp_path / "model")
    shuffled = np.random.default_rng(0).permutation(2000)
    for fitted in model, bosco.load(tmp_path / "model"), getattr(model, "estimators_", [model])[0]:
        for rows in np.arange(2000), shuffled, shuffled[:200], np.arange(1, 2000, 2), np.arange(3000):
            with pytest.raises(ValueError, match="rows that the model was fitted on"):
                held_out_importance(fitted, pl.from_pandas(X.iloc[rows]), y[rows])
        assert held_out_importance(fitted, X[1990:], y[1990:])["importance"].argmax() in (1, 3)


def test_a_tiny_sparse_or_pruned_models_training_rows_are_refused():
    X, y = scipy.sparse.csc_array(np.eye(4)), [0, 0, 1, 1]
    tree = bosco.DecisionTreeClassifier().fit(X, y)
    for fitted in tree, tree.prune(X, y):
        with pytest.raises(ValueError, match="fitted on"):
            held_out_importance(fitted, np.eye(4, dtype=np.float32), y)


@pytest.mark.parametrize("n_values", [2, 5, 12, 30])
@pytest.mark.parametrize("n_new", [20, 500, 20_000])
def test_new_rows_that_equal_training_rows_by_chance_are_taken(n_values, n_new):
    X = np.random.default_rng(n_values).integers(n_values, size=(500 + n_new, 2))
    y = X[:, 0] % 2
    tree = bosco.DecisionTreeClassifier().fit(X[:500], y[:500])
    assert held_out_importance(tree, X[500:], y[500:])["importance"].argmax() == 0


def test_rows_of_weight_zero_and_new_targets_count_as_held_out():
    X, y = regression_table()
    tree = bosco.DecisionTreeRegressor().fit(X, y, np.arange(150) < 100)
    assert len(held_out_importance(tree, X[100:], y[100:])["importance"]) == 4
    assert len(held_out_importance(tree, X[:100], y[:100] + 0.1)["importance"]) == 4


def test_training_rows_are_known_when_repeated_or_narrowed():
    rng = np.random.default_rng(0)
    X, y, twice = rng.normal(size=(900, 3)), rng.normal(size=900), rng.permutation(1800) // 2
    for fitted_on, given in (twice, twice[::-1]), (np.arange(900), twice):
        tree = bosco.DecisionTreeRegressor().fit(X[fitted_on], y[fitted_on])
        with pytest.raises(ValueError, match="fitted on"):
            held_out_importance(tree, X[given].astype(np.float32), y[given])


def test_a_members_out_of_bag_rows_are_held_out_from_it():
    X, y = regression_table(900)
    forest = bosco.RandomForestRegressor(1).fit(X, y)
    unseen = np.setdiff1d(np.arange(900), forest.estimators_samples_[0])
    assert len(held_out_importance(forest[0], X.iloc[unseen], y[unseen])["importance"]) == 4
