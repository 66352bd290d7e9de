"""The one order of each category's levels that a forest's tree draws before it grows."""

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.jit.bits import random_below, random_bits, uniform
from bosco.engine.jit.compiling import inlined, kernel
from bosco.engine.jit.memory import Span, word_at
from bosco.engine.jit.vectors import maximum, minimum
from bosco.engine.ranking import RankedTable
from bosco.engine.sorting import sort_entries
from bosco.engine.state import Orders

ORDER_SHARE = 0.3  # of a tree's rows decide the order. The others keep the cuts in it from overfitting.
SMOOTHING = 5.0  # rows at the overall mean, added to each level
# Among many levels, some that few rows have would be extreme by chance. Those are placed at random.
LEVELS_PER_ROW_NEEDED, MOST_ROWS_NEEDED = 25, 8
_MEAN_BITS, _LEVEL_BITS = 16, 31
LEVEL_SUMS = np.dtype([("rows", "i8"), ("weight", "f8"), ("excess", "f8")])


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
