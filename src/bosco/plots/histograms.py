"""The small histogram in a split's box: the rows that reach it, along the column that it splits on."""

from typing import NamedTuple

import numpy as np

from bosco.data import Column
from bosco.explaining.display.captions import Captions
from bosco.explaining.display.colours import BLUE, tint
from bosco.explaining.display.wording import value_words
from bosco.explaining.node_rows import NodeRows, column_values
from bosco.explaining.split_tables.candidates import branches_taken, level_codes
from bosco.model import Between, Condition, Threshold
from bosco.plots.canvas import shortened

N_BINS = 20
_LETTERS = 9  # of a level's name


class NodeHistogram(NamedTuple):
    """In a unit square."""

    bars: list[tuple[float, float, float, float, str]]  # left, bottom, width, height, colour
    cuts: list[float]
    ends: list[str]  # the words at its two ends


def histogram(node_rows: NodeRows, captions: Captions, node: int) -> NodeHistogram:
    """Classes are stacked. In regression, a bar is darker the higher its rows' mean."""
    rows, conditions = node_rows.rows_at(node), captions.outline.branch_conditions(node)
    first_branch = conditions[0]
    values = column_values(node_rows.matrix, first_branch.index, rows)
    cut = first_branch.up_to.value if isinstance(first_branch, Between) and first_branch.up_to else np.inf
    if np.isfinite(cut):
        rows, values = rows[np.isfinite(values)], values[np.isfinite(values)]
    if len(rows) == 0:
        return NodeHistogram([], [], [])
    if np.isfinite(cut):
        bins, cuts, ends = _number_bins(first_branch.column, values, cut)
    else:
        bins, cuts, ends = _level_bins(first_branch.column, values, conditions)
    y, weights = node_rows.y[rows, 0], node_rows.weights[rows]
    totals = np.bincount(bins, weights, int(max(cuts, default=0)) + 1)
    width, bars = 1 / len(totals), []
    for place in np.flatnonzero(totals).tolist():
        inside, bottom = bins == place, 0.0
        if captions.outline.outcomes.labels:
            parts = list(zip(np.bincount(y[inside], weights[inside]), captions.colours, strict=False))
        else:
            mean = np.average(y[inside], weights=weights[inside])
            parts = [(totals[place], tint(BLUE, 0.3 + 0.7 * captions.relative_value(mean)))]
        for weight, colour in parts:
            if height := weight / totals.max():
                bars.append(((place + 0.06) * width, bottom, 0.88 * width, height, colour))
                bottom += height
    return NodeHistogram(bars, [cut * width for cut in cuts], ends)


def _number_bins(column: Column, values: np.ndarray, cut: float) -> tuple[np.ndarray, list[int], list[str]]:
    """One edge lies on the cut, and values on a coarse grid, such as counts, get whole steps."""
    distinct, limit = np.unique(values), cut / N_BINS
    shrunk = distinct / N_BINS  # so that no difference overflows
    width = max(shrunk[-1], limit) - min(shrunk[0], limit) or 1.0
    if len(distinct) > 1 and width / N_BINS**2 < (step := np.diff(shrunk).min()) < width:
        width = step * np.ceil(width / step / N_BINS - 1e-9) * N_BINS
    bins = np.ceil(values / width - cut / width).astype(np.intp)
    bins = np.where(values <= cut, np.minimum(bins, 0), np.maximum(bins, 1))
    ends = [value_words(column, Threshold(end, width / 4), int(width <= 4)) for end in distinct[[0, -1]]]
    first = min(int(bins.min()), 0)
    return bins - first, [1 - first], ends


def _level_bins(
    column: Column, values: np.ndarray, conditions: list[Condition]
) -> tuple[np.ndarray, list[int], list[str]]:
    """A bar for each level, in the order of the branches; or with many levels, for each branch."""
    taken = branches_taken(conditions, values)
    codes = level_codes(column, values) if column.kind == "category" else taken
    if len(np.unique(codes)) > 2 * N_BINS:
        codes = taken
    _, firsts, bins = np.unique(np.c_[taken, codes], axis=0, return_index=True, return_inverse=True)
    cuts = (np.flatnonzero(np.diff(taken[firsts])) + 1).tolist()
    if codes is taken:
        return bins, cuts, []
    names = [
        "missing" if np.isnan(value) else value_words(column, Threshold(value))
        for value in values[firsts[[0, -1]]]
    ]
    return bins, cuts, [shortened(name, _LETTERS) for name in names]
