"""Slow, obvious versions of what the engine does, and a check of every node of a tree against them."""

import itertools

import numpy as np


def weighted_median_cost(y, w):
    return min((w * np.abs(y - candidate)).sum() for candidate in np.unique(y))


def mass(criterion, y, w):
    """Impurity times weight, as the mean over outputs. `y` is rows x outputs."""
    return np.mean([_output_mass(criterion, column, w) for column in y.T])


def _output_mass(criterion, y, w):
    if criterion == "absolute_error":
        return weighted_median_cost(y, w)
    if criterion == "squared_error":
        y = y - y[0]
        return (w * (y - np.average(y, weights=w)) ** 2).sum()
    if criterion == "poisson":
        seen = y > 0
        return (w[seen] * y[seen] * np.log(y[seen] / np.average(y, weights=w))).sum()
    shares = np.bincount(y, w) / w.sum()
    shares = shares[shares > 0]
    return w.sum() * (1 - (shares**2).sum() if criterion == "gini" else -(shares * np.log2(shares)).sum())


def gain(criterion, y, w, *sides):
    return mass(criterion, y, w) - sum(mass(criterion, y[side], w[side]) for side in sides)


def left_sides(x, is_category):
    """Every way in which a column can split rows in two."""
    missing = np.isnan(x)
    values = np.unique(x[~missing])
    if is_category:
        sides = [
            np.isin(x, subset)
            for size in range(len(values) + 1)
            for subset in itertools.combinations(values, size)
        ]
    else:
        sides = [x <= value for value in values]
        sides += [side | missing for side in sides if missing.any()]
    return [side for side in sides if side.any() and not side.all()]


def best_gain(tree, X, y, w, least_weight):
    """-inf if no split is allowed."""
    is_category = tree.is_categorical_ if tree.is_categorical_ is not None else np.zeros(X.shape[1], bool)

    def may_be_leaf(side):
        has_events = tree.criterion != "poisson" or (y[side].any(axis=0) == y.any(axis=0)).all()
        return side.sum() >= tree.min_samples_leaf and w[side].sum() >= least_weight and has_events

    sides = [side for x, category in zip(X.T, is_category, strict=True) for side in left_sides(x, category)]
    whole = mass(tree.criterion, y, w)
    return max(
        (
            whole - mass(tree.criterion, y[side], w[side]) - mass(tree.criterion, y[~side], w[~side])
            for side in sides
            if may_be_leaf(side) and may_be_leaf(~side)
        ),
        default=-np.inf,
    )


def check_every_node(tree, X, y, w=None):
    """Each split reaches the best gain, each leaf had to be one, and each node's statistics are its rows'.

    Returns the number of splits. Gains are compared, not splits, so that ties cannot fail it.
    """
    nodes, y = tree.tree_, y.reshape(len(y), -1)
    w = np.ones(len(y)) if w is None else np.asarray(w, float)
    passes = tree.decision_path(X).toarray().astype(bool) & (w > 0)[:, None]
    least_weight, depths = (
        tree.min_weight_fraction_leaf * w.sum() * (1 - 1e-12),
        nodes.compute_node_depths() - 1,
    )
    for node, rows in enumerate(passes.T):
        whole = mass(tree.criterion, y[rows], w[rows])
        tolerance = 1e-9 * whole + 1e-13 * w[rows].sum() * (tree.criterion != "squared_error")
        assert nodes.n_node_samples[node] == rows.sum()
        assert np.isclose(nodes.weighted_n_node_samples[node], w[rows].sum(), rtol=1e-12, atol=0)
        assert abs(nodes.impurity[node] * w[rows].sum() - whole) <= tolerance
        pure = (y[rows] == y[rows][0]).all()
        best = (
            -np.inf
            if pure or depths[node] == tree.max_depth
            else best_gain(tree, X[rows], y[rows], w[rows], least_weight)
        )
        if nodes.children_left[node] < 0:
            assert best == -np.inf, f"leaf {node} could be split"
        else:
            left = passes[rows, nodes.children_left[node]]
            assert abs(gain(tree.criterion, y[rows], w[rows], left, ~left) - best) <= tolerance, (
                f"node {node}"
            )
    return nodes.node_count // 2


def splits(tree):
    """What makes two trees the same tree."""
    nodes = tree.tree_
    thresholds = np.nan_to_num(nodes.threshold, nan=-3.0, posinf=np.inf)
    return list(zip(nodes.feature, thresholds, nodes.children_right, nodes.missing_go_to_left, strict=True))


def answers(model, X):
    """A regressor's predictions, or a classifier's probabilities with its outputs side by side."""
    if not hasattr(model, "predict_proba"):
        return model.predict(X)
    shares = model.predict_proba(X)
    return np.hstack(shares) if isinstance(shares, list) else shares
