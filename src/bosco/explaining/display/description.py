"""A fitted model as plain tables, for programs that read rows for it or draw it in their own way."""

from typing import Any

import numpy as np

from bosco.estimators.base import model_of
from bosco.explaining.display.outline import Outline
from bosco.table import Table


def describe_columns(model: Any) -> Table:
    """A table with a row for each column that the model was fitted on.

    `feature` is its name. `kind` is "number", "boolean", "date", "datetime", "duration", "ordered" or
    "category". `levels` is a tuple, which is empty but for the last two. `time_zone` is a name or None.
    If the frame's columns were labelled by numbers, dates or tuples, `label` has those as text.
    """
    schema = model_of(model).schema
    columns = [schema.column(index) for index in range(schema.n_columns)]
    fields = {"feature": "name", "kind": "kind", "levels": "levels", "time_zone": "time_zone"}
    table = Table(
        {
            heading: np.fromiter((getattr(column, field) for column in columns), object, len(columns))
            for heading, field in fields.items()
        }
    )
    if schema.labels:
        table["label"] = np.array(schema.labels, object)
    return table


def describe_tree(tree: Any, *, max_depth: int | None = None) -> Table:
    """A table with a row for each question and leaf, each before those below it, and from left to right.

    `node` is its number in `tree_`, and `depth` is 0 at the root. `condition` is the answer that leads to it,
    in words. `prediction` is what it would predict as a leaf, in words. `n` counts its training rows, and
    `leaves` the leaves under it. A classifier with one output also has `shares`: a tuple, by class.
    """
    outline = Outline(tree)
    outcomes, sentence = outline.outcomes, outline.wording.sentence
    rows = [
        (stop.node, stop.depth, sentence(stop.arm) if stop.arm else "") for stop in outline.walk(max_depth)
    ]
    numbers, depths, conditions = zip(*rows, strict=True)
    nodes = np.array(numbers)
    table = Table(
        node=nodes,
        depth=np.array(depths),
        condition=np.array(conditions, object),
        prediction=np.array([outcomes.prediction_words(node) for node in numbers], object),
        n=outcomes.rows[nodes],
        leaves=outline.n_leaves[nodes],
    )
    if len(outcomes.labels) == 1:
        table["shares"] = np.fromiter(map(tuple, outline.view.values_at(nodes)[:, 0].tolist()), object)
    return table
