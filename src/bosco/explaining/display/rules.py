"""`rules`: a tree as one rule for each leaf."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from bosco.explaining.display.outcomes import FEW_ROWS
from bosco.explaining.display.outline import Outline, OutlineNode
from bosco.explaining.display.wording import DECIMALS, Wording
from bosco.table import Table

ALWAYS = "always"  # the rule of a tree that is one leaf
_CLAUSES_KEPT = 1024  # in a cache, as neighbouring leaves share most of their clauses


class Rules(Table):
    """`rule` lists every level. Only its printed form is shortened."""

    shortened: dict[str, str]

    def cell(self, name: str, row: int) -> str:
        text = super().cell(name, row)
        return self.shortened.get(text, text) if name == "rule" else text


def _rule_writer(wording: Wording) -> Callable[[OutlineNode], str]:
    clause = lru_cache(_CLAUSES_KEPT)(wording.clause)

    def write(leaf: OutlineNode) -> str:
        words = clause if len(leaf.path_conditions) > 1 else wording.sentence
        return " and ".join(map(words, leaf.path_conditions.values())) or ALWAYS

    return write


def rules(
    tree: Any, *, feature_names: Any = None, decimals: int = DECIMALS, show_missing: bool | None = None
) -> Table:
    """List a tree as one rule for each leaf.

    Exactly one rule holds for each training row.

    Parameters
    ----------
    tree : DecisionTreeClassifier or DecisionTreeRegressor
        A fitted tree. One of a forest's `estimators_` will do.
    feature_names : list of str, dict or None, default=None
        Names for the columns: a list, or a dict from the model's names to new ones.
    decimals : int, default=4
        The decimals of thresholds. One gets more if it needs them to part the training rows as the tree
        does.
    show_missing : bool or None, default=None
        Whether to say which branch takes missing values. None says so only for columns in which a split
        saw some. With True, one rule holds for any row, even with missing values where training had
        none.

    Returns
    -------
    table : dict of ndarray
        A row for each leaf, from left to right. With several outputs, there is a `prediction_0`, a
        `prediction_1`, and so on.

        - `rule`: the conditions, merged for each column.
        - `prediction`: what `predict` gives.
        - `n`: the number of training rows.
        - `draws` or `weight`: only for a tree grown on a forest's bootstrap sample, or with weights.
        - `probability`: the predicted class's share. Only for a classifier.
        - `low`, `high`: a 95% confidence interval for that share, or for a predicted number.
        - `unsure`: whether the leaf has fewer than 10 rows.
        - `node`: the leaf's number in `tree_`.

    Examples
    --------
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> table = bosco.rules(tree)
    >>> table["rule"].tolist(), table["prediction"].tolist()
    (['x0 <= 2.5', 'x0 > 2.5'], [0, 1])
    """
    outline = Outline(tree, feature_names, decimals=decimals, show_missing=show_missing)
    in_brief, in_full = _rule_writer(outline.wording), _rule_writer(replace(outline.wording, max_levels=None))
    table, leaves, texts = Rules(), [], []
    table.shortened = {}
    for leaf in outline.leaves():
        leaves.append(leaf.node)
        texts.append(in_full(leaf))
        if "{" in texts[-1]:
            table.shortened[texts[-1]] = in_brief(leaf)
    outcomes, nodes = outline.outcomes, np.array(leaves)

    def add_outputs(name: str, values: np.ndarray) -> None:
        columns = values.reshape(len(nodes), -1).T
        for output, column in enumerate(columns):
            table[name if len(columns) == 1 else f"{name}_{output}"] = column

    table["rule"] = np.array(texts, object)
    add_outputs("prediction", outcomes.predictions(nodes))
    table["n"] = outcomes.rows[nodes]
    if outcomes.unit != "rows":
        table[outcomes.unit] = outcomes.weights[nodes].astype(int if outcomes.unit == "draws" else float)
    if outcomes.labels:
        add_outputs("probability", outcomes.estimates(nodes))
    for name, ends in zip(("low", "high"), outcomes.intervals(nodes), strict=True):
        add_outputs(name, ends)
    table.update(unsure=table["n"] < FEW_ROWS, node=nodes)
    return table
