"""`rules`: a tree as one rule for each leaf."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from bosco.explaining.display.outcomes import FEW_ROWS
from bosco.explaining.display.outline import Outline, Stop
from bosco.explaining.display.wording import DECIMALS, Wording
from bosco.table import Table

ALWAYS = "always"  # the rule of a tree that is one leaf
_CLAUSES_KEPT = 1024  # neighbouring leaves share most of theirs


class Rules(Table):
    """`rule` lists every level. Only its printed form is shortened."""

    shortened: dict[str, str]

    def cell(self, name: str, row: int) -> str:
        text = super().cell(name, row)
        return self.shortened.get(text, text) if name == "rule" else text


def _rule_writer(wording: Wording) -> Callable[[Stop], str]:
    clause = lru_cache(_CLAUSES_KEPT)(wording.clause)

    def write(leaf: Stop) -> str:
        words = clause if len(leaf.known) > 1 else wording.sentence
        return " and ".join(map(words, leaf.known.values())) or ALWAYS

    return write


def rules(
    tree: Any, *, feature_names: Any = None, decimals: int = DECIMALS, show_missing: bool | None = None
) -> Table:
    """A table with a row for each leaf, from left to right. Exactly one rule holds for each training row.

    `rule` has the conditions on each column merged, `prediction` is what `predict` gives, and `n` counts
    the training rows. `probability` is a predicted class's share. `low` and `high` bound that share, or
    a predicted number, with 95% confidence, and `unsure` marks a leaf of fewer than 10 rows. `node` is the
    leaf's number. A forest's member also has `draws`, and a tree with weights has `weight`.
    With `show_missing=True` one holds for any row, even with gaps where training had none.
    With several outputs, there is a `prediction_0`, a `prediction_1`, and so on.
    """
    outline = Outline(tree, feature_names, decimals=decimals, show_missing=show_missing)
    in_brief, in_full = _rule_writer(outline.wording), _rule_writer(replace(outline.wording, max_levels=None))
    table, leaves, texts = Rules(), [], []
    table.shortened = {}
    for stop in outline.walk():
        if outline.is_leaf(stop.node):
            leaves.append(stop.node)
            texts.append(in_full(stop))
            if "{" in texts[-1]:
                table.shortened[texts[-1]] = in_brief(stop)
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
