"""`split_table`: every split that was open to a node, scored again from the training rows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from bosco.explaining.display.outline import Outline
from bosco.explaining.display.wording import Wording
from bosco.explaining.node_rows import check_node, column_values, read_sample
from bosco.explaining.split_tables.arithmetic import arithmetic
from bosco.explaining.split_tables.candidates import Candidates, answers_given, level_codes, subset_splits
from bosco.explaining.split_tables.impurities import Scorer
from bosco.explaining.split_tables.scored import Block, Conditions, SplitTable
from bosco.explaining.split_tables.search import SCORES, TIE, Search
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
    sample = read_sample(tree, X, y, sample_weight)
    rows = sample.rows_at(node)
    scorer = Scorer(view.tree.criterion, sample.y[rows], sample.weights[rows])
    search = Search(tree, scorer, _impurity_if_trained_on(scorer, outline, node))
    asked = None if outline.is_leaf(node) else branches(view, node)[0]
    blocks, scores, chosen = list[Block](), list[dict[str, np.ndarray]](), None
    answers, arms = list[str](), np.zeros(len(rows), np.intp)

    def add(candidates: Candidates) -> None:
        places, numbers = search.score(candidates)
        if len(places):
            name = view.model.schema.column(candidates.index).name
            blocks.append(Block(candidates.index, name, places, candidates.condition))
            scores.append(numbers)

    for index in range(view.n_features):
        values = column_values(sample.matrix, index, rows)
        for candidates in search.candidates(index, values):
            add(candidates)
        if asked is not None and index == asked.index:
            answers, arms = _answers(outline, node, values)
            left = replace(scorer, y=scorer.y[arms == 0], weights=scorer.weights[arms == 0])
            # A shuffled y passes at the root, but not below it.
            _impurity_if_trained_on(left, outline, view.children_left[node])
            chosen = _find(blocks, scores, index, values, arms == 0)
            if chosen is None and asked.column.kind == "category":  # levels with equal means have many orders
                codes, numbers = np.unique(level_codes(asked.column, values), return_inverse=True)
                add(subset_splits(index, asked.column, codes, numbers, np.bincount(numbers, arms)[None] == 0))
                chosen = _find(blocks, scores, index, values, arms == 0)
    table = _assemble(blocks, scores, search.by_ratio)
    if chosen is not None:
        _mark(table, chosen, asked)
    table.working = arithmetic(scorer, outline.outcomes, node, answers, arms) + _remark(table, search)
    return table


def _impurity_if_trained_on(scorer: Scorer, outline: Outline, node: int) -> float:
    view, n_rows = outline.view, len(scorer.y)
    if n_rows != view.n_node_samples[node]:
        fault = f"{n_rows} of them reach node {node}, where it had {view.n_node_samples[node]}"
    else:
        found, stored = scorer.whole().impurity[0], view.impurity[node]
        noise = 1e-9 * max(view.impurity[0], np.abs(scorer.y).max() * scorer.criterion.models_counts)
        if math.isclose(found, stored, rel_tol=1e-3, abs_tol=noise):
            return found
        fault = f"they give node {node} an impurity of {found:.4g}, where it had {stored:.4g}"
    raise ValueError(
        f"These are not the rows that the tree was fitted on: {fault}. Pass the same X, y and sample_weight."
    )


def _answers(outline: Outline, node: int, values: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The words of each of a question's answers, and which of them each row gives."""
    wording, arms = Wording(show_missing=bool(np.isnan(values).any())), outline.answers(node)
    return list(map(wording.sentence, arms)), answers_given(arms, values)


def _find(
    blocks: list[Block], scores: list[dict[str, np.ndarray]], index: int, values: np.ndarray, left: np.ndarray
) -> int | None:
    """The row of the table that sends these rows left."""
    start, n_left = 0, np.count_nonzero(left)
    for block, numbers in zip(blocks, scores, strict=True):
        if block.index == index:
            if block.condition is None:
                return start
            for row in np.flatnonzero(numbers["n_left"] == n_left).tolist():
                if np.array_equal(block.condition(block.places[row]).holds(values), left):
                    return start + row
        start += len(block.places)
    return None


def _assemble(blocks: list[Block], scores: list[dict[str, np.ndarray]], by_ratio: bool) -> SplitTable:
    table, conditions = SplitTable(), Conditions(blocks)
    table.conditions = conditions
    table["feature"] = np.array([block.name for block in blocks], object).repeat(np.diff(conditions.starts))
    for name in SCORES + ("gain_ratio",) * by_ratio:
        table[name] = np.concatenate([numbers.pop(name) for numbers in scores] or [np.empty(0)])
        if name == "threshold":
            table["condition"] = conditions
    table["chosen"] = np.zeros(len(conditions), bool)
    return table


def _mark(table: SplitTable, row: int, asked: Condition | None) -> None:
    """A random cut is not at the midpoint, so the chosen row takes the tree's own threshold."""
    table["chosen"][row] = True
    listed = table.conditions.condition(row)
    if isinstance(asked, Between) and asked.up_to and listed:
        table["threshold"][row] = asked.up_to.value
        table.conditions.replaced[row] = Between(asked.index, asked.column, listed.missing, up_to=asked.up_to)


def _remark(table: SplitTable, search: Search) -> str:
    """Why the chosen split is not the one with the highest gain, if it is not."""
    tree, gains = search.tree, table["gain"][table["chosen"]]
    if len(gains) == 0 or gains[0] >= table["gain"].max() - TIE * search.impurity:
        return ""
    reasons = {
        f"tries {tree.max_features_} of the columns at each node": tree.max_features_ < tree.n_features_in_,
        "draws its cuts at random": tree.splitter == "random",
        "chooses by gain ratio": search.by_ratio,
        "has monotonic constraints": tree.monotonic_cst is not None,
    }
    because = ", and ".join(reason for reason, applies in reasons.items() if applies)
    return f"\nAnother split gains more{because and f', but this tree {because}'}."
