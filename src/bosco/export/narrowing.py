"""Where to cut once values are narrowed to float32, as scikit-learn narrows its input.

All the values that narrow to one float32 must go the same way, so a cut can only lie between two such cells.
"""

from typing import Any

import numpy as np

from bosco.data import Matrix
from bosco.export.columns import with_levels
from bosco.export.trees import ExportedTree
from bosco.model import Model
from bosco.model.chunks import by_rows

_ROUNDING = 8 * np.finfo(np.float64).eps  # of a midpoint, beside its two values
_ROUND_DIGITS = 11


def _splits_by_number(tree: ExportedTree) -> np.ndarray:
    levelled = list(with_levels(tree.model.schema))
    return ~tree.is_leaf & ~np.isin(tree.feature, levelled) & np.isfinite(tree.threshold)


def _placed_cuts(tree: ExportedTree) -> np.ndarray:
    """The thresholds, moved by under a step of float32 where rounded values would cross them.

    In rounded data a cut often lies on a value, as 0.15 does between 0.1 and 0.2. Such a cut is all but
    the shortest decimal in its cell, and the whole cell then goes where that decimal does.
    """
    thresholds, nodes = tree.threshold.copy(), np.flatnonzero(_splits_by_number(tree))
    cuts = thresholds[nodes]
    with np.errstate(over="ignore", invalid="ignore"):
        cells = cuts.astype(np.float32)
        distinct, places = np.unique(cells, return_inverse=True)
        decimals = distinct.astype(str).astype(np.float64)[places]
        is_round = np.abs(decimals - cuts) <= _ROUNDING * (np.abs(cuts) + tree.rooms[nodes])
        crosses = is_round & ((decimals <= cuts) != (cells <= cuts))
        moved = np.where(decimals <= cuts, cells, np.nextafter(cells, np.float32(-np.inf)))
    thresholds[nodes[crosses]] = moved[crosses]
    return thresholds


def checked_cuts(tree: ExportedTree) -> np.ndarray:
    """The tree's thresholds, unless its own training rows could cross one."""
    thresholds, nodes = _placed_cuts(tree), np.flatnonzero(_splits_by_number(tree))
    cuts = thresholds[nodes]
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = cuts.astype(np.float32)
        other = np.nextafter(nearest, np.where(nearest <= cuts, np.inf, -np.inf).astype(np.float32))
        borders = (nearest.astype(np.float64) + other) / 2
        unsafe = nodes[~(np.abs(borders - tree.threshold[nodes]) < tree.rooms[nodes])]
    if len(unsafe):
        name = tree.model.schema.column(int(tree.feature[unsafe[0]])).name
        raise ValueError(
            f"scikit-learn narrows values to float32, which could send training rows to the other side of "
            f"the cut at {float(tree.threshold[unsafe[0]])!r} in column {name!r}. Fit on float32 values, or "
            "call to_sklearn(model, X) to suit the cuts to the rows that you will use."
        )
    return thresholds


def check_no_uneven_grid(trees: list[ExportedTree]) -> None:
    """Refuse cuts that lie on a grid of values which are not round, as scaled counts or sevenths are.

    Values there often lie on a cut, on the side that their last digit decides. The sign of a grid is that
    several pairs of values have one midpoint, which shows as cuts that differ only by rounding.
    """
    columns, cuts, rooms = (
        np.concatenate([getattr(tree, name)[_splits_by_number(tree)] for tree in trees])
        for name in ("feature", "threshold", "rooms")
    )
    order = np.lexsort((cuts, columns))
    columns, cuts, slack = columns[order], cuts[order], _ROUNDING * (np.abs(cuts) + rooms)[order]
    gaps = np.diff(cuts)
    for at in np.flatnonzero((np.diff(columns) == 0) & (gaps > 0) & (gaps <= slack[:-1])).tolist():
        if abs(float(f"{cuts[at]:.{_ROUND_DIGITS}g}") - cuts[at]) > slack[at] and abs(cuts[at]) > slack[at]:
            name = trees[0].model.schema.column(int(columns[at])).name
            raise ValueError(
                f"Column {name!r} has values that lie on cuts and are not round, so float32 would send many "
                "rows the other way. Fit on float32 values, or call to_sklearn(model, X) to suit the cuts "
                "to the rows that you will use."
            )


def cuts_for_rows(model: Model, trees: list[ExportedTree], X: Any) -> list[np.ndarray]:
    """Each tree's thresholds, such that the rows reach the same leaves once they are narrowed."""
    matrix = model.encode(X, "to_sklearn")
    with np.errstate(over="ignore"):
        is_rerouted = (model.leaves(matrix) != model.leaves(matrix.astype(np.float32))).any(axis=0)
    return [
        cuts
        if np.array_equal(cuts, tree.threshold, equal_nan=True) and not moves
        else _moved_cuts(tree, cuts, matrix)
        for tree, cuts, moves in zip(trees, map(_placed_cuts, trees), is_rerouted, strict=True)
    ]


def _moved_cuts(tree: ExportedTree, thresholds: np.ndarray, matrix: Matrix) -> np.ndarray:
    """The thresholds, moved no further than keeps each of these rows on its side."""
    rows, nodes = tree.paths_to(tree.leaves(matrix)).nonzero()
    is_asked = _splits_by_number(tree)[nodes]
    rows, nodes = rows[is_asked], nodes[is_asked]
    by_cell = by_rows(matrix)
    values, cuts = by_cell[rows, tree.feature[nodes]].astype(np.float64), tree.threshold[nodes]
    below, above = np.full((2, tree.node_count), np.nan)  # the nearest value on each side of each cut
    np.fmax.at(below, nodes, np.where(values <= cuts, values, np.nan))
    np.fmin.at(above, nodes, np.where(values > cuts, values, np.nan))
    with np.errstate(over="ignore"):
        low, high = below.astype(np.float32), above.astype(np.float32)
    if len(merged := np.flatnonzero(low == high)):
        node = merged[0]
        raise ValueError(
            f"scikit-learn narrows values to float32, which cannot tell {float(below[node])!r} from "
            f"{float(above[node])!r} in column {tree.model.schema.column(int(tree.feature[node])).name!r}, "
            "and the model cuts between them. Fit on float32 values, or use bosco.shap_values for SHAP."
        )
    return np.fmin(np.fmax(thresholds, low), np.nextafter(high, np.float32(-np.inf)))
