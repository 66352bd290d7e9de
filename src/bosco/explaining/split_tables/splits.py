"""`split_table`: every split that was open to a node, scored again from the training rows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from bosco.engine.constants import TIE
from bosco.explaining.display.outline import Outline
from bosco.explaining.display.wording import Wording
from bosco.explaining.node_rows import check_node, column_values, read_node_rows
from bosco.explaining.split_tables.arithmetic import arithmetic
from bosco.explaining.split_tables.candidates import Candidates, branches_taken, level_codes, subset_splits
from bosco.explaining.split_tables.impurities import NodeTargets
from bosco.explaining.split_tables.scored import AllowedSplits, Conditions, SplitTable
from bosco.explaining.split_tables.search import SCORES, SplitEvaluator
from bosco.model import Between, Condition, branches


def split_table(tree: Any, X: Any, y: Any, node: int = 0, *, sample_weight: Any = None) -> SplitTable:
    """List every split that was open to a node, by column and threshold.

    A multiway split has its first branch as the left, and the others together as the right.

    Parameters
    ----------
    tree : DecisionTreeClassifier or DecisionTreeRegressor
        A fitted tree. One of a forest's `estimators_` will do.
    X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
        The rows that the tree, or its forest, was fitted on.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Their class labels or target values.
    node : int, default=0
        The node's number in `tree_`. The root is 0.
    sample_weight : float, array-like of shape (n_samples,) or None, default=None
        The weights that it was fitted with.

    Returns
    -------
    table : dict of ndarray
        A row for each split. Print it to see the arithmetic of the chosen one.

        - `feature`: the column's name.
        - `threshold`: NaN for a category.
        - `condition`: what goes left, in words.
        - `n_left`, `n_right`: the number of rows on each side.
        - `impurity_left`, `impurity_right`, `impurity`: that of each side, and their weighted mean.
        - `gain`: the decrease in impurity.
        - `gain_ratio`: only with `criterion="gain_ratio"`.
        - `chosen`: whether the tree made this split.

    Examples
    --------
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> table = bosco.split_table(tree, X, y)
    >>> table["threshold"].tolist(), table["gain"].round(3).tolist()
    ([1.5, 2.5, 3.5], [0.167, 0.5, 0.167])
    >>> table["chosen"].tolist()
    [False, True, False]
    """
    outline = Outline(tree)
    view = outline.view
    check_node(view, node)
    node_rows = read_node_rows(tree, X, y, sample_weight)
    rows = node_rows.rows_at(node)
    targets = NodeTargets(view.tree.criterion, node_rows.y[rows], node_rows.weights[rows])
    evaluator = SplitEvaluator(tree, targets, _impurity_if_trained_on(targets, outline, node))
    left_branch = None if outline.is_leaf(node) else branches(view, node)[0]
    parts, scores, chosen = list[AllowedSplits](), list[dict[str, np.ndarray]](), None
    sentences, taken = list[str](), np.zeros(len(rows), np.intp)

    def add(candidates: Candidates) -> None:
        places, numbers = evaluator.score(candidates)
        if len(places):
            name = view.model.schema.column(candidates.index).name
            parts.append(AllowedSplits(candidates.index, name, places, candidates.condition))
            scores.append(numbers)

    for index in range(view.n_features):
        values = column_values(node_rows.matrix, index, rows)
        for candidates in evaluator.candidates(index, values):
            add(candidates)
        if left_branch is not None and index == left_branch.index:
            conditions = outline.branch_conditions(node)
            wording = Wording(show_missing=bool(np.isnan(values).any()))
            sentences, taken = list(map(wording.sentence, conditions)), branches_taken(conditions, values)
            left = replace(targets, y=targets.y[taken == 0], weights=targets.weights[taken == 0])
            # Check the left child too: a shuffled y has the right impurity at the root, but not below.
            _impurity_if_trained_on(left, outline, view.children_left[node])
            chosen = _find(parts, scores, index, values, taken == 0)
            if chosen is None and left_branch.column.kind == "category":
                # Levels with equal means can be ordered in many ways, so add the tree's own subset.
                codes, numbers = np.unique(level_codes(left_branch.column, values), return_inverse=True)
                goes_left = np.bincount(numbers, taken) == 0
                add(subset_splits(index, left_branch.column, codes, numbers, goes_left[None]))
                chosen = _find(parts, scores, index, values, taken == 0)
    table = _assemble(parts, scores, evaluator.by_ratio)
    if chosen is not None:
        _mark(table, chosen, left_branch)
    table.working = arithmetic(targets, outline.outcomes, node, sentences, taken) + _remark(table, evaluator)
    return table


def _impurity_if_trained_on(targets: NodeTargets, outline: Outline, node: int) -> float:
    view, n_rows = outline.view, len(targets.y)
    if n_rows != view.n_node_samples[node]:
        fault = f"{n_rows} of them reach node {node}, where it had {view.n_node_samples[node]}"
    else:
        found, stored = targets.whole().impurity[0], view.impurity[node]
        size = targets.y.max() ** targets.criterion.degree if targets.criterion.positive_targets else 0
        noise = 1e-9 * max(view.impurity[0], size)
        if math.isclose(found, stored, rel_tol=1e-3, abs_tol=noise):
            return found
        fault = f"they give node {node} an impurity of {found:.4g}, where it had {stored:.4g}"
    raise ValueError(
        f"These are not the rows that the tree was fitted on: {fault}. Pass the same X, y and sample_weight."
    )


def _find(
    parts: list[AllowedSplits],
    scores: list[dict[str, np.ndarray]],
    index: int,
    values: np.ndarray,
    left: np.ndarray,
) -> int | None:
    """The row of the table that sends these rows left."""
    start, n_left = 0, np.count_nonzero(left)
    for part, numbers in zip(parts, scores, strict=True):
        if part.index == index:
            if part.condition is None:
                return start
            for row in np.flatnonzero(numbers["n_left"] == n_left).tolist():
                if np.array_equal(part.condition(part.places[row]).holds(values), left):
                    return start + row
        start += len(part.places)
    return None


def _assemble(parts: list[AllowedSplits], scores: list[dict[str, np.ndarray]], by_ratio: bool) -> SplitTable:
    table, conditions = SplitTable(), Conditions(parts)
    table.conditions = conditions
    table["feature"] = np.array([part.name for part in parts], object).repeat(np.diff(conditions.starts))
    for name in SCORES + ("gain_ratio",) * by_ratio:
        table[name] = np.concatenate([numbers.pop(name) for numbers in scores] or [np.empty(0)])
        if name == "threshold":
            table["condition"] = conditions
    table["chosen"] = np.zeros(len(conditions), bool)
    return table


def _mark(table: SplitTable, row: int, branch: Condition | None) -> None:
    """Mark the chosen row. It takes the tree's own threshold, as a random cut is not at the midpoint."""
    table["chosen"][row] = True
    listed = table.conditions.condition(row)
    if isinstance(branch, Between) and branch.up_to and listed:
        table["threshold"][row] = branch.up_to.value
        table.conditions.replaced[row] = replace(branch, missing=listed.missing)


def _remark(table: SplitTable, evaluator: SplitEvaluator) -> str:
    """Why the chosen split is not the one with the highest gain, if it is not."""
    tree, gains = evaluator.tree, table["gain"][table["chosen"]]
    if len(gains) == 0 or gains[0] >= table["gain"].max() - TIE * evaluator.impurity:
        return ""
    reasons = {
        f"tries {tree.max_features_} of the columns at each node": tree.max_features_ < tree.n_features_in_,
        "draws its cuts at random": tree.splitter == "random",
        "chooses by gain ratio": evaluator.by_ratio,
        "has monotonic constraints": tree.monotonic_cst is not None,
    }
    because = ", and ".join(reason for reason, applies in reasons.items() if applies)
    return f"\nAnother split gains more{because and f', but this tree {because}'}."
