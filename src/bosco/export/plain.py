"""`to_dict`: a model as lists, dicts, text and numbers that strict JSON can hold."""

import math
from datetime import date, timedelta
from typing import Any

from bosco.data import Column
from bosco.data.times import to_microseconds
from bosco.estimators.base import model_of
from bosco.export.columns import level_texts, plain_labels
from bosco.export.trees import ExportedTree, exported_trees
from bosco.model import Condition, Listed, Placed


def to_dict(model: Any) -> dict[str, Any]:
    """Export a tree or a forest as plain data that strict JSON can hold.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest.

    Returns
    -------
    data : dict
        It has the keys "estimator", "task", "columns", "n_outputs", "classes" and "trees". Each tree
        lists every node, numbered as in `tree_`. See docs/exports.md for the layout.

    Examples
    --------
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> root = bosco.to_dict(tree)["trees"][0]["nodes"][0]
    >>> root["column"], root["up_to"], root["left"], root["right"]
    (0, 2.5, 1, 2)
    """
    fitted = model_of(model)
    fitted.combination.require_mean("to_dict")
    return {
        "estimator": type(model).__name__,
        "task": fitted.task.name,
        "columns": [_column(fitted.schema.column(index)) for index in range(fitted.schema.n_columns)],
        "n_outputs": fitted.n_outputs,
        "classes": [list(map(_json, labels)) for labels in plain_labels(fitted)],
        "trees": list(map(_tree, exported_trees(fitted))),
    }


def _json(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, timedelta):
        return to_microseconds(value)
    return value.isoformat() if isinstance(value, date) else value


def _column(column: Column) -> dict[str, Any]:
    described: dict[str, Any] = {"name": column.name, "kind": column.kind}
    if column.levels:
        described["levels"] = list(map(_json, column.levels))
    if column.time_zone:
        described["time_zone"] = column.time_zone
    if column.notation and column.levels:
        described["spellings"] = level_texts(column)
    elif column.notation and column.notation.markers:
        described["missing"] = list(map(_json, column.notation.markers))
    return described


def _tree(tree: ExportedTree) -> dict[str, Any]:
    positions: dict[str, list[int]] = {}
    by_output = [tree.voted_value[:, output, :size].tolist() for output, size in enumerate(tree.n_classes)]
    nodes = [
        {"rows": rows, "weight": _json(weight), "impurity": _json(impurity), "value": value}
        for rows, weight, impurity, *value in zip(
            tree.n_node_samples.tolist(),
            tree.weighted_n_node_samples.tolist(),
            tree.impurity.tolist(),
            *by_output,
            strict=True,
        )
    ]
    for node, (left, right) in enumerate(
        zip(tree.children_left.tolist(), tree.children_right.tolist(), strict=True)
    ):
        if left >= 0:
            nodes[node] |= _split(tree.branches(node)[0], positions) | {"left": left, "right": right}
            if tree.continues[node]:
                nodes[node]["continues"] = True
    return {"nodes": nodes, "positions": positions}


def _split(left: Condition, positions: dict[str, list[int]]) -> dict[str, Any]:
    split: dict[str, Any] = {"column": left.index, "missing": "left" if left.missing else "right"}
    if isinstance(left, Listed):
        return split | {"right_levels" if left.missing else "left_levels": left.codes.tolist()}
    if isinstance(left, Placed):
        if str(left.index) not in positions:
            positions[str(left.index)] = left.positions.tolist()
        return split | {"position_up_to": _json(left.cut)}
    assert left.up_to is not None
    return split | {"up_to": _json(left.up_to.value)}
