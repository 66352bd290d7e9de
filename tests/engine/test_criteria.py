"""Each criterion's formulas agree with each other, so a new one is tested by being there."""

import numpy as np
import pytest

import bosco
from bosco.engine.criteria import CRITERIA, branch_gain, diverge
from bosco.engine.jit.compiling import kernel
from bosco.engine.jit.vectors import NARROW, load_narrow, store

BY_SUMS = [name for name, criterion in CRITERIA.items() if not criterion.uses_medians]


@kernel
def branch_gains(divergence, sums, weights, mean, out):
    store(out, 0, branch_gain(divergence, load_narrow(sums, 0), load_narrow(weights, 0), mean))


@pytest.mark.parametrize("name", BY_SUMS)
def test_the_vector_formula_is_the_weight_times_the_divergence(name):
    means, weights, found = np.linspace(0, 1, NARROW), np.arange(NARROW)[::-1] * 1.5, np.empty(NARROW)
    branch_gains(CRITERIA[name].divergence, means * weights, weights, 0.3, found)
    np.testing.assert_allclose(found, weights * diverge(CRITERIA[name].divergence, means, 0.3), rtol=1e-13)


@pytest.mark.parametrize("name", sorted(set(CRITERIA) - {"gain_ratio"}))
def test_a_stump_takes_the_best_row_of_its_split_table_and_is_saved(name, tmp_path):
    rng, kind = np.random.default_rng(0), "Classifier" if CRITERIA[name].classifies else "Regressor"
    X = rng.normal(size=(500, 3))
    y = np.digitize(X[:, 1] + rng.normal(size=500), [-1, 0, 1]) + 1
    bosco.save(
        getattr(bosco, f"DecisionTree{kind}")(criterion=name, max_depth=1).fit(X, y), tmp_path / "tree"
    )
    tree = bosco.load(tmp_path / "tree")
    table, nodes = bosco.split_table(tree, X, y), tree.tree_
    gain = nodes.impurity[0] - np.average(nodes.impurity[1:], weights=nodes.n_node_samples[1:])
    assert table["gain"].max() == pytest.approx(gain)
    assert CRITERIA[name].title in str(table)
