"""The view of a tree that every export reads."""

import numpy as np

import bosco
from bosco.export.trees import exported_trees


def test_the_arrays_say_what_the_conditions_do():
    X = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)
    (tree,) = exported_trees(bosco.DecisionTreeRegressor().fit(X, X.sum(axis=1))._model)
    for node in np.flatnonzero(~tree.is_leaf):
        left, _ = tree.branches(node)
        assert (left.index, left.missing) == (tree.feature[node], tree.missing_go_to_left[node])
        assert left.up_to == (tree.threshold[node], tree.rooms[node])
