"""Choosing how far to prune: by cross-validation, or on rows that the tree has not seen."""

import reprlib
from typing import Any

import numpy as np

from bosco.data import read_labels, read_targets, read_weights
from bosco.engine.memory import Span
from bosco.estimators.base import model_of
from bosco.estimators.folds import TreeFit
from bosco.estimators.training import with_class_weights
from bosco.model import Model, Tree
from bosco.model.losses import Scorer
from bosco.model.pruning import ALPHA_TIE, Prices, pruned_by_losses
from bosco.table import Table

UNSEEN = -1


def grow_pruned(fit: TreeFit, ccp_alpha: float | str) -> tuple[Tree, dict[str, Any]]:
    """The tree, and the fitted attributes that say how its alpha was chosen."""
    tree = fit.grow()
    if not isinstance(ccp_alpha, str):
        return Prices(tree).pruned(ccp_alpha) if ccp_alpha else tree, {}
    prices = Prices(tree)
    alphas = prices.path().alphas
    # Each subtree is best over a range of alphas. The folds are pruned in the middle of that range.
    middles = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf)
    errors = fit.errors(tree, prices.steps(alphas), lambda grown: Prices(grown).steps(middles))
    best = _last_within(errors["cv_error"], errors["cv_error"].min())
    if ccp_alpha == "1se":
        best = _last_within(errors["cv_error"], errors["cv_error"][best] + errors["std_error"][best])
    alpha = float(alphas[best])
    return prices.pruned(alpha), {"ccp_alpha_": alpha, "pruning_table_": Table({"alpha": alphas} | errors)}


def _last_within(errors: Span, limit: float) -> int:
    return int(np.flatnonzero(errors <= limit * (1 + ALPHA_TIE))[-1])


def pruned_on(estimator: Any, X: Any, y: Any, sample_weight: Any) -> Tree:
    """The smallest subtree of a fitted tree with the least error on these rows."""
    model = model_of(estimator)
    (tree,), matrix = model.trees, model.schema.encode(X, type(estimator).__name__)
    y, weights = read_outputs(model, y, matrix.shape[0]), read_weights(sample_weight, matrix.shape[0])
    if model.classes:
        # An UNSEEN label is wrong in every subtree, so it has no say.
        weights = (y != UNSEEN).any(axis=1) * (1.0 if weights is None else weights)
        if not weights.any():
            known = ", ".join(reprlib.repr(classes.tolist()) for classes in model.classes)
            raise ValueError(f"No validation row has a label that the tree saw in training: {known}.")
        weights = with_class_weights(estimator, model.classes, np.maximum(y, 0), weights)
    elif estimator.criterion == "poisson" and (y < 0).any():
        raise ValueError("Some value(s) of y are negative, which the Poisson criterion does not allow.")
    return pruned_by_losses(tree, Scorer.of(tree, y, weights).by_node(model, matrix)[:, 0])


def read_outputs(model: Model, y: Any, n_rows: int) -> Span:
    """Rows x outputs: targets, or labels as the model numbers them, with UNSEEN for others."""
    present, outputs = read_labels(y, n_rows) if model.classes else ([], read_targets(y, n_rows))
    if outputs.shape[1] != model.n_outputs:
        raise ValueError(f"The model has {model.n_outputs} output(s), but y has {outputs.shape[1]}.")
    return renumbered(present, outputs, model.classes) if model.classes else outputs


def renumbered(present: list[Span], codes: Span, known: list[Span]) -> Span:
    """Rows x outputs of positions among the `present` labels, as positions among the `known` ones."""
    columns = []
    for column, labels, classes in zip(codes.T, present, known, strict=True):
        numbers = {label: number for number, label in enumerate(classes.tolist())}
        columns.append(np.array([numbers.get(label, UNSEEN) for label in labels.tolist()])[column])
    return np.column_stack(columns)
