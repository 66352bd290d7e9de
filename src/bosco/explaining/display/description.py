"""A fitted model as plain tables, for programs that read rows for it or draw it in their own way."""

from typing import Any

import numpy as np

from bosco.estimators.base import model_of
from bosco.explaining.display.outline import Outline
from bosco.table import Table


def describe_columns(model: Any) -> Table:
    """Describe how a model read each column that it was fitted on.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest.

    Returns
    -------
    table : dict of ndarray
        A row for each column.

        - `feature`: its name.
        - `kind`: "number", "boolean", "date", "datetime", "duration", "ordered" or "category".
        - `levels`: a tuple, which is empty but for the last two kinds.
        - `time_zone`: a name, or None.
        - `label`: its label as text. Only if the frame's columns were labelled by numbers, dates or
          tuples.

    Examples
    --------
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> table = bosco.describe_columns(tree)
    >>> table["feature"].tolist(), table["kind"].tolist()
    (['x0'], ['number'])
    """
    schema = model_of(model).schema
    columns = [schema.column(index) for index in range(schema.n_columns)]
    table = Table(feature=np.array([column.name for column in columns], object))
    for field in ("kind", "levels", "time_zone"):
        table[field] = np.fromiter((getattr(column, field) for column in columns), object, len(columns))
    if schema.labels:
        table["label"] = np.array(schema.labels, object)
    return table


def describe_tree(tree: Any, *, max_depth: int | None = None) -> Table:
    """Describe each split and leaf of a tree.

    Parameters
    ----------
    tree : DecisionTreeClassifier or DecisionTreeRegressor
        A fitted tree. One of a forest's `estimators_` will do.
    max_depth : int or None, default=None
        Deeper nodes are left out. None lists them all.

    Returns
    -------
    table : dict of ndarray
        A row for each split and leaf, each before those below it, and from left to right.

        - `node`: its number in `tree_`.
        - `depth`: 0 at the root.
        - `condition`: the branch that leads to it, in words.
        - `prediction`: what it would predict as a leaf, in words.
        - `n`: the number of its training rows.
        - `leaves`: the number of leaves under it.
        - `shares`: a tuple, by class. Only for a classifier with one output.

    Examples
    --------
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> table = bosco.describe_tree(tree)
    >>> table["condition"].tolist(), table["n"].tolist()
    (['', 'x0 <= 2.5', 'x0 > 2.5'], [4, 2, 2])
    """
    outline = Outline(tree)
    outcomes = outline.outcomes
    numbers, depths, conditions = [], [], []
    for entry in outline.traverse(max_depth):
        numbers.append(entry.node)
        depths.append(entry.depth)
        conditions.append(outline.wording.sentence(entry.condition) if entry.condition else "")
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
