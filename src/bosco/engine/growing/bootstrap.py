"""Drawing rows with replacement. Saved models hold only the seed, so these draws must never change."""

import numpy as np

from bosco.engine.jit.bits import random_below, uniform
from bosco.engine.jit.compiling import kernel
from bosco.engine.jit.memory import Span

LEAST_OUT_OF_BAG = 0.1  # the share of trees that leave out even the heaviest row


@kernel
def draw_evenly(counts: Span, n_draws: int, seed: int) -> None:
    for draw in range(n_draws):
        counts[random_below(seed, draw, len(counts))] += 1


@kernel
def draw_by_chances(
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
