"""What is random in a tree before it grows: its draw of rows, and its order of each category's levels."""

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.jit.bits import random_below, random_bits, uniform
from bosco.engine.jit.compiling import inlined, kernel
from bosco.engine.jit.memory import Span, word_at
from bosco.engine.jit.vectors import maximum, minimum
from bosco.engine.ranking import RankedTable
from bosco.engine.sorting import sort_entries
from bosco.engine.state import Orders

LEAST_OUT_OF_BAG = 0.1  # the share of trees that leave out even the heaviest row
ORDER_SHARE = 0.3  # of a tree's rows order the levels; the others then show which cuts are real
SMOOTHING = 5.0  # rows at the overall mean, added to each level
# Among many levels, some that few rows have would be extreme by chance. Those are placed at random.
LEVELS_PER_ROW_NEEDED, MOST_ROWS_NEEDED = 25, 8
_DRAW_STREAM = 1 << 40  # added to a tree's seed, so that its rows and its columns are drawn apart
_MEAN_BITS, _LEVEL_BITS = 16, 31
LEVEL_SUMS = np.dtype([("rows", "i8"), ("weight", "f8"), ("excess", "f8")])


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
        column = table.columns[index]
        cells, width, mask = table.cells[column.start :], int(column.width), (1 << 8 * column.width) - 1
        for level in range(column.n_levels + 1):
            sums[level].rows, sums[level].weight, sums[level].excess = 0, prior, 0.0
        for i in range(count):
            row = rows[i]
            own = sums[word_at(cells, row * width) & mask]
            own.rows += 1
            own.weight += weights[row]
            own.excess += weights[row] * (scores[row] - mean)
        positions = orders.positions[orders.starts[index] :]
        _place_levels(sums, column.n_levels, random_bits(seed, -1 - index), entries, positions)


@inlined
def _place_levels(sums: Span, n_levels: int, seed: int, entries: Span, positions: Span) -> None:
    """Levels below the mean, then those with too few rows in random order, then those above, then missing."""
    needed = maximum(minimum(n_levels // LEVELS_PER_ROW_NEEDED, MOST_ROWS_NEEDED), 1)
    unknown, n_known, n_unknown, n_below, reach = entries[n_levels:], 0, 0, 0, 1e-300
    for level in range(n_levels):
        entries[n_known] = unknown[n_unknown] = level
        n_known, n_unknown = n_known + (sums[level].rows >= needed), n_unknown + (sums[level].rows < needed)
    for i in range(n_known):
        own = sums[entries[i]]
        own.excess /= own.weight
        n_below, reach = n_below + (own.excess < 0), maximum(reach, abs(own.excess))
    for i in range(n_unknown - 1, -1, -1):
        pick = random_below(seed, i, i + 1)
        positions[unknown[pick]], unknown[pick] = n_below + i, unknown[i]
    for i in range(n_known):
        entries[i] |= int((sums[entries[i]].excess / reach + 1) * ((1 << _MEAN_BITS - 1) - 1)) << _LEVEL_BITS
    sort_entries(entries, n_known, _LEVEL_BITS, _MEAN_BITS, entries[n_levels:])
    for i in range(n_known):
        positions[entries[i] & ((1 << _LEVEL_BITS) - 1)] = i + n_unknown * (i >= n_below)
    positions[n_levels] = n_levels
