"""What is random in a tree before it grows: its draw of rows, and its order of each category's levels."""

import numpy as np

from bosco.engine.bits import random_below, uniform
from bosco.engine.compiling import kernel
from bosco.engine.memory import Span, word_at
from bosco.engine.ranking import NONE, RankedTable
from bosco.engine.sorting import sort_entries
from bosco.engine.state import Orders
from bosco.engine.vectors import maximum

LEAST_OUT_OF_BAG = 0.1  # the share of trees that leave out even the heaviest row
ORDER_SHARE = 0.3  # of a tree's rows order the levels; the others then show which cuts are real
SMOOTHING = 5.0  # rows at the overall mean, added to each level
_DRAW_STREAM = 1 << 40  # added to a tree's seed, so that its rows and its columns are drawn apart
_MEAN_BITS, _LEVEL_BITS = 16, 31


class Bootstrap:
    """Draws rows with replacement. Weights are chances of being drawn."""

    def __init__(self, n_rows: int, n_draws: int, weights: Span | None) -> None:
        self.n_rows, self.n_draws = n_rows, n_draws
        self.chances = None if weights is None or weights.min() == weights.max() else weights / weights.max()

    def counts(self, seed: int) -> Span:
        """How often each row is drawn."""
        counts, seed = np.zeros(self.n_rows, np.int32), seed + _DRAW_STREAM
        if self.chances is None:
            _draw_evenly(counts, self.n_draws, seed)
        else:
            scratch = np.empty(self.n_rows), np.empty(self.n_rows, np.int32)
            _draw_by_chances(counts, self.n_draws, seed, self.chances, float(self.chances.sum()), *scratch)
        return counts


@kernel
def _draw_evenly(counts: Span, n_draws: int, seed: int) -> None:
    for draw in range(n_draws):
        counts[random_below(seed, draw, len(counts))] += 1


@kernel
def _draw_by_chances(
    counts: Span, n_draws: int, seed: int, chances: Span, whole: float, ends: Span, guide: Span
) -> None:
    """A row that nearly every tree would draw sits some trees out, so that it gets out-of-bag votes."""
    n_rows, end, heavy = len(counts), 0.0, -np.log(LEAST_OUT_OF_BAG) * whole / n_draws
    for may_sit_out in (True, False):
        for row in range(n_rows if end == 0 else 0):
            sits_out = False
            if may_sit_out and chances[row] > heavy:
                never_drawn = np.exp(-chances[row] * n_draws / whole)
                sits_out = uniform(seed, n_draws + row) < (LEAST_OUT_OF_BAG - never_drawn) / (1 - never_drawn)
            end += 0.0 if sits_out else chances[row]
            ends[row] = end
    # Each draw starts looking from the row at its own fraction of the whole.
    row, last = 0, n_rows - 1
    for part in range(n_rows):
        while row < last and ends[row] <= part * (end / n_rows):
            row += 1
        guide[part] = row
    for draw in range(n_draws):
        share = uniform(seed, draw)
        row = guide[int(share * n_rows)]
        while row < last and ends[row] <= share * end:
            row += 1
        counts[row] += 1


@kernel
def order_levels(
    orders: Orders,
    table: RankedTable,
    weights: Span,
    scores: Span,
    seed: int,
    rows: Span,
    sums: Span,
    entries: Span,
) -> None:
    """Order each category's levels by their smoothed mean score, over some of the tree's own rows."""
    count, weight, mean = 0, 0.0, 0.0
    for row in range(table.n_rows):
        rows[count] = row
        count += (weights[row] > 0) & (uniform(seed, row) < ORDER_SHARE)
    for i in range(count):
        weight, mean = weight + weights[rows[i]], mean + weights[rows[i]] * scores[rows[i]]
    mean, prior = (mean / weight, SMOOTHING * weight / count) if count else (0.0, 1.0)
    for index in range(len(table.columns)):
        if orders.starts[index] == NONE:
            continue
        column, positions = table.columns[index], orders.positions[orders.starts[index] :]
        n_levels, cells, mask = int(column.n_levels), table.cells[column.start :], (1 << 8 * column.width) - 1
        for level in range(n_levels + 1):
            sums[2 * level], sums[2 * level + 1] = prior, 0.0
        for i in range(count):
            row = rows[i]
            level = word_at(cells, row * column.width) & mask
            sums[2 * level] += weights[row]
            sums[2 * level + 1] += weights[row] * (scores[row] - mean)
        reach = 1e-300
        for level in range(n_levels):
            sums[2 * level + 1] /= sums[2 * level]
            reach = maximum(reach, abs(sums[2 * level + 1]))
        for level in range(n_levels):
            key = int((sums[2 * level + 1] / reach + 1) * (2 ** (_MEAN_BITS - 1) - 1))
            entries[level] = key << _LEVEL_BITS | level
        sort_entries(entries, n_levels, _LEVEL_BITS, _MEAN_BITS, entries[n_levels:])
        for position in range(n_levels):
            positions[entries[position] & ((1 << _LEVEL_BITS) - 1)] = position
        positions[n_levels] = n_levels  # missing stays last
