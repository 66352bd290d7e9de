"""Every subtree of a small tree, listed the slow way, and a table with all that troubles pruning."""

import itertools

import numpy as np
import pandas as pd

from tables import target_for


def arms(nodes, node):
    """The nodes that a question leads to: two, or more if it is multiway."""
    left, right = nodes.children_left[node], nodes.children_right[node]
    return [left, *arms(nodes, right)] if nodes.continues[right] else [left, right]


def subtrees(nodes, node=0):
    """The leaves of each way to prune."""
    if nodes.children_left[node] < 0:
        return [[node]]
    below = itertools.product(*(subtrees(nodes, arm) for arm in arms(nodes, node)))
    return [[node], *(list(itertools.chain(*parts)) for parts in below)]


def smallest_best(nodes, costs):
    """The leaves of the smallest subtree with the least cost."""
    candidates = subtrees(nodes)
    least = min(costs[leaves].sum() for leaves in candidates)
    return min((leaves for leaves in candidates if costs[leaves].sum() <= least * (1 + 1e-11)), key=len)


def assert_is_subtree(pruned, tree, leaves, X):
    """`pruned` sends rows to those nodes of `tree`, and its leaves hold what they did."""
    reached = np.array(leaves)[tree.decision_path(X)[:, leaves].toarray().argmax(axis=1)]
    assert pruned.get_n_leaves() == len(leaves)
    assert pruned.tree_.node_count == 2 * len(leaves) - 1
    for name in ("value", "impurity", "n_node_samples", "weighted_n_node_samples"):
        ours, theirs = getattr(pruned.tree_, name)[pruned.apply(X)], getattr(tree.tree_, name)[reached]
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)


def losses(criterion, y, predicted):
    """By row, as the mean over outputs."""
    y, predicted = np.reshape(y, (len(y), -1)), np.reshape(predicted, (len(y), -1))
    if criterion == "poisson":
        return 2 * (predicted - y + y * np.log(np.where(y > 0, y, predicted) / predicted)).mean(axis=1)
    power = {"squared_error": 2, "absolute_error": 1}.get(criterion)
    return (np.abs(y - predicted) ** power if power else y != predicted).mean(axis=1)


def mixed_table(rng, criterion, n_rows, n_outputs=1):
    """Numbers and categories, with missing values and levels that few rows have."""
    codes = np.column_stack([rng.geometric(0.45, n_rows), rng.integers(0, 3, n_rows)]).astype(float)
    X = np.column_stack([codes, rng.normal(size=n_rows), rng.integers(0, 5, n_rows)])
    X[rng.random(X.shape) < 0.07] = np.nan
    frame = pd.DataFrame(X, columns=["rare", "even", "number", "count"])
    for name in ("rare", "even"):
        frame[name] = frame[name].map("level {:.0f}".format, na_action="ignore")
    return frame, target_for(rng, criterion, np.sin(X * 7), n_outputs)
