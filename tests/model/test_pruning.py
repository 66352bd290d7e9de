"""Cost-complexity pruning against an exhaustive search, scikit-learn and rpart."""

import os
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from hypothesis import given
from sklearn.base import clone
from sklearn.datasets import make_friedman1

import bosco
from bosco.engine.nodes import SUBSET
from subtrees import assert_is_subtree, mixed_table, smallest_best
from tables import CRITERIA, generators, tree_for, weights_for

STUDENTS = Path(os.environ.get("BOSCO_FILES", ".")) / "student-mat.csv"


@pytest.mark.parametrize("criterion", [*CRITERIA, "gain_ratio"])
@given(rng=generators)
def test_each_alpha_gives_the_smallest_best_subtree(criterion, rng):
    X, y = mixed_table(rng, criterion, 50, rng.choice([1, 1, 2]))
    w, tree = weights_for(rng, 50), tree_for(criterion, max_leaf_nodes=11, multiway=rng.random() < 0.5)
    nodes, path = tree.fit(X, y, w).tree_, tree.cost_complexity_pruning_path(X, y, w)
    masses = nodes.impurity * nodes.weighted_n_node_samples / nodes.weighted_n_node_samples[0]
    assert (np.diff(path.ccp_alphas) > 0).all()
    assert (path.ccp_alphas[0], path.n_leaves[0], path.n_leaves[-1]) == (0, tree.get_n_leaves(), 1)
    for alpha, impurity, n_leaves in list(zip(*path.values(), strict=True))[1:]:
        leaves = smallest_best(nodes, masses + alpha)
        assert (len(leaves), masses[leaves].sum()) == (n_leaves, pytest.approx(impurity))
        assert_is_subtree(clone(tree).set_params(ccp_alpha=alpha).fit(X, y, w), tree, leaves, X)
        assert len(smallest_best(nodes, masses + alpha * 0.99)) > n_leaves


@pytest.mark.parametrize("limits", [{"min_samples_leaf": 5}, {"max_leaf_nodes": 30, "min_samples_leaf": 5}])
def test_path_and_numbering_are_scikit_learns(limits):
    X, y = make_friedman1(600, noise=1, random_state=0)
    X = X[:, :1].astype(np.float32)  # one column leaves no ties to break
    ours, theirs = bosco.DecisionTreeRegressor(**limits), sklearn.tree.DecisionTreeRegressor(**limits)
    path = ours.cost_complexity_pruning_path(X, y)
    for name, expected in theirs.cost_complexity_pruning_path(X, y).items():
        np.testing.assert_allclose(path[name], expected, rtol=1e-7)
    for alpha in (1e-9, path.ccp_alphas[4:6].mean()):
        a, b = (tree.set_params(ccp_alpha=alpha).fit(X, y).tree_ for tree in (ours, theirs))
        for name in ("children_left", "children_right", "threshold", "value", "impurity"):
            np.testing.assert_allclose(getattr(a, name), getattr(b, name), rtol=1e-7)


@pytest.mark.skipif(not STUDENTS.exists(), reason="needs UCI's student-mat.csv in the folder BOSCO_FILES")
def test_rparts_table():
    X = pd.read_csv(STUDENTS, sep=";").drop(columns=["G1", "G2"])
    y, root = X.pop("G3"), 20.936478
    tree = bosco.DecisionTreeRegressor(min_samples_split=20, min_samples_leaf=7, ccp_alpha="cv")
    table = {name: column[:-5:-1] for name, column in tree.fit(X, y).pruning_table_.items()}
    assert table["alpha"] / root == pytest.approx([0.126088861, 0.114259172, 0.023363416, 0.014607], abs=1e-6)
    assert table["leaves"].tolist() == [1, 2, 3, 4]
    assert table["train_error"] / root == pytest.approx([1, 0.87391114, 0.75965197, 0.73628855])
    nodes = tree.set_params(ccp_alpha=table["alpha"][3]).fit(X, y).tree_
    assert X.columns[nodes.feature[nodes.feature >= 0]].tolist() == ["failures", "Mjob", "absences"]
    assert nodes.threshold[[0, 4]].tolist() == [0.5, 1]


RPART = """
rows <- read.csv(file("stdin"), stringsAsFactors = TRUE)
tree <- rpart::rpart(y ~ ., rows, cp = 0, xval = 0, minsplit = 20, minbucket = 7)
cat(format(predict(tree), digits = 15), "\\n", format(t(tree$cptable[1:4, ]), digits = 15))
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R and its rpart are not installed")
@pytest.mark.parametrize("seed", range(3))
def test_rpart_grows_the_same_tree_and_prices_it_alike(seed):
    numbers, y = make_friedman1(400, 5, noise=1, random_state=seed)
    groups = np.random.default_rng(seed).integers(6, size=400)
    X, y = pd.DataFrame(numbers).add_prefix("x").assign(group=[f"g{k}" for k in groups]), y + 2 * (groups % 3)
    said = subprocess.check_output(
        ["Rscript", "-e", RPART], input=X.assign(y=y).to_csv(index=False), text=True
    )
    fitted, table = (np.array(line.split(), float) for line in said.splitlines())
    cp, n_splits, error = table.reshape(4, 3).T
    tree = bosco.DecisionTreeRegressor(min_samples_split=20, min_samples_leaf=7).fit(X, y)
    path = {name: column[:-5:-1] for name, column in tree.cost_complexity_pruning_path(X, y).items()}
    assert tree.predict(X) == pytest.approx(fitted)
    assert path["n_leaves"].tolist() == (n_splits + 1).tolist()
    assert path["impurities"] / y.var() == pytest.approx(error)
    assert path["ccp_alphas"] / y.var() == pytest.approx(cp)


@pytest.mark.parametrize("scale", [1, 0.1, 1e-100, 1e100])
def test_alphas_that_differ_by_rounding_are_one(scale):
    X, y = np.arange(4.0)[:, None], np.array([0.1, 0.3, 10.1, 10.3]) * scale
    path = bosco.DecisionTreeRegressor().cost_complexity_pruning_path(X, y)
    assert path.ccp_alphas / scale**2 == pytest.approx([0, 0.005, 25])
    assert path.n_leaves.tolist() == [4, 2, 1]


@pytest.mark.parametrize("scale", [1e-170, 1e170])
def test_an_impurity_beyond_floats_is_refused(scale):
    with pytest.raises(ValueError, match="Rescale"):
        bosco.DecisionTreeRegressor(ccp_alpha="cv").fit([[0], [1], [2]], [0, scale, 0])


def test_splits_that_gain_nothing_go_at_any_price_above_zero():
    X, y, tree = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], bosco.DecisionTreeClassifier(max_depth=1)
    path = tree.cost_complexity_pruning_path(X, y)
    assert [tree.set_params(ccp_alpha=a).fit(X, y).get_n_leaves() for a in path.ccp_alphas] == [2, 1]


def test_a_path_through_a_very_deep_tree():
    X, y = np.arange(1200)[:, None], np.arange(1200) % 2
    path = bosco.DecisionTreeClassifier().cost_complexity_pruning_path(X, y)
    assert (path.n_leaves[[0, -1]].tolist(), path.impurities[-1]) == ([1200, 1], pytest.approx(0.5))


def test_tied_classes_in_a_new_leaf_give_the_first():
    rng = np.random.default_rng(0)
    for _ in range(20):
        X, y = rng.integers(0, 9, (60, 1)), rng.permutation(60) % 3
        assert bosco.DecisionTreeClassifier(ccp_alpha=1).fit(X, y).predict([[0]]) == [0]


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_monotonic_trees_keep_their_clipped_values(criterion):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(200, 2))
    y = (X[:, 0] + np.sin(4 * X[:, 1]) + rng.normal(size=200) > 0).astype(int)
    tree = tree_for(criterion, monotonic_cst=[1, 0], max_leaf_nodes=14).fit(X, y)
    masses = tree.tree_.impurity * tree.tree_.n_node_samples / 200
    pruned = clone(tree).set_params(ccp_alpha=0.012).fit(X, y)
    assert 1 < pruned.get_n_leaves() < 14
    assert_is_subtree(pruned, tree, smallest_best(tree.tree_, masses + 0.012), X)


def test_a_pruned_tree_keeps_nothing_of_what_was_cut():
    X, y = mixed_table(np.random.default_rng(3), "gini", 2000)
    tree, pruned = (bosco.DecisionTreeClassifier(ccp_alpha=alpha).fit(X, y) for alpha in (0, 0.001))
    arrays = pruned.tree_.tree.arrays
    assert len(arrays.subset_starts) - 1 == np.count_nonzero(arrays.flags & SUBSET) > 0
    assert len(arrays.subset_levels) == arrays.subset_starts[-1]
    assert len(pickle.dumps(pruned)) < len(pickle.dumps(tree)) / 2
    assert [a.dtype for a in arrays] == [a.dtype for a in tree.tree_.tree.arrays]


@pytest.mark.parametrize("kind", [bosco.RandomForestClassifier, bosco.ExtraTreesRegressor])
def test_a_forest_prunes_each_member(kind):
    X, y = mixed_table(np.random.default_rng(0), "gini", 600)
    whole, pruned = (kind(4, max_depth=4, ccp_alpha=a, random_state=0).fit(X, y) for a in (0, 0.003))
    for tree, member in zip(whole, pruned, strict=True):
        nodes = tree.tree_
        masses = nodes.impurity * nodes.weighted_n_node_samples / nodes.weighted_n_node_samples[0]
        assert_is_subtree(member, tree, smallest_best(nodes, masses + 0.003), X)
        assert member.get_n_leaves() < tree.get_n_leaves()
    with pytest.raises(ValueError, match="ccp_alpha"):
        kind(ccp_alpha="cv").fit(X, y)
