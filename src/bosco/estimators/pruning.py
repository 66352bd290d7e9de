"""Choosing how far to prune: by cross-validation, or on rows that the tree has not seen."""

import reprlib
from typing import Any

import numpy as np

from bosco.data import read_weights
from bosco.estimators.base import model_of
from bosco.fitting.folds import TreeFit
from bosco.fitting.training import with_class_weights
from bosco.model import UNSEEN, Tree
from bosco.model.losses import NodeLosses
from bosco.model.pruning import ALPHA_TIE, CostComplexityPath, pruned_by_losses
from bosco.model.regression import check_not_negative
from bosco.model.seen import row_hashes
from bosco.table import Table


def grow_pruned(fit: TreeFit, ccp_alpha: float | str) -> tuple[Tree, dict[str, Any]]:
    """The tree, and the fitted attributes that say how its alpha was chosen."""
    tree = fit.grow()
    if not isinstance(ccp_alpha, str):
        return CostComplexityPath(tree).pruned(ccp_alpha) if ccp_alpha else tree, {}
    subtrees = CostComplexityPath(tree)
    alphas = subtrees.path().alphas
    # Each subtree is best over a range of alphas. The folds are pruned in the middle of that range.
    middles = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf)
    errors = fit.errors(
        tree,
        subtrees.steps(alphas),
        lambda grown: CostComplexityPath(grown).steps(middles),
        with_brier=bool(tree.n_classes),
    )
    # The share of wrong labels would not see a split that only raises the chance of a rare class.
    losses, spreads = (
        errors.get("cv_brier", errors["cv_error"]),
        errors.get("brier_std_error", errors["std_error"]),
    )
    best = _last_within(losses, losses.min())
    if ccp_alpha == "1se":
        best = _last_within(losses, losses[best] + spreads[best])
    alpha = float(alphas[best])
    return subtrees.pruned(alpha), {"ccp_alpha_": alpha, "pruning_table_": Table({"alpha": alphas} | errors)}


def _last_within(errors: np.ndarray, limit: float) -> int:
    return int(np.flatnonzero(errors <= limit * (1 + ALPHA_TIE))[-1])


def pruned_on(estimator: Any, X: Any, y: Any, sample_weight: Any) -> Tree:
    """The smallest subtree of a fitted tree with the least error on these rows."""
    model = model_of(estimator)
    (tree,), matrix = model.trees, model.encode(X, type(estimator).__name__)
    y, weights = model.task.encode(y, matrix.shape[0]), read_weights(sample_weight, matrix.shape[0])
    if model.classes:
        # An UNSEEN label is wrong in every subtree, so it has no say.
        weights = (y != UNSEEN).any(axis=1) * (1.0 if weights is None else weights)
        if not weights.any():
            known = ", ".join(reprlib.repr(classes.tolist()) for classes in model.classes)
            raise ValueError(f"No validation row has a label that the tree saw in training: {known}.")
        weights = with_class_weights(estimator, model.classes, np.maximum(y, 0), weights)
    else:
        check_not_negative(y, tree.criterion)
    return pruned_by_losses(tree, NodeLosses.of(tree, y, weights).by_node(model, matrix)[:, 0])


def includes_out_of_bag_rows(member: Any, X: Any, y: Any) -> bool:
    """Whether a forest's member that is pruned on these rows would have seen rows that it did not draw."""
    model = model_of(member)
    matrix, seen = model.encode(X), model.trees[0].seen
    truth = model.task.encode(y, matrix.shape[0])
    return seen is not None and seen.abound_in(row_hashes(matrix, truth, np.arange(len(truth))))
