"""Whether a row's figures sum or average the rows above it. Figures are columns x rows, with NaN for none."""

from typing import NamedTuple

import numpy as np

ROUNDING = 1e-3  # of a sum whose terms were rounded after they were added
SAMPLED_ROWS = 2000
COMMON = 100  # a figure that so many rows have proves nothing


class Agreement(NamedTuple):
    """Between one row and a run of rows above it."""

    chance: float  # that an ordinary row would agree as well
    is_most: bool  # most of its figures agree
    has_sum: bool
    n_rows: int


class RunningSums:
    """A summary covers the rows since the last one or all the rows, or, under another summary, since any."""

    def __init__(self, first_rows: np.ndarray) -> None:
        self._totals = np.zeros((2, len(first_rows)))  # sums and counts
        self._starts = [self._totals]
        self._sample = first_rows[:, :SAMPLED_ROWS]
        known = [own if len(own := column[column == column]) else np.zeros(1) for column in self._sample]
        # Quartiles, which the summaries among these rows hardly move.
        self._low, self._high = np.array([np.quantile(own, [0.25, 0.75]) for own in known]).reshape(-1, 2).T

    def add(self, figures: np.ndarray) -> None:
        self._totals = self._totals + np.array([np.nansum(figures, axis=1), (figures == figures).sum(axis=1)])

    def end_group(self) -> None:
        if (self._totals != self._starts[-1]).any():
            self._starts.append(self._totals)

    def best_agreement(self, row: np.ndarray, is_rounded: bool, from_any_start: bool) -> Agreement:
        starts = self._starts if from_any_start else [self._starts[0], self._starts[-1]]
        sums, counts = (self._totals - np.array(starts)).transpose(1, 0, 2)
        slack = _half_of_last_digit(row) + 1e-9 * abs(row)
        is_sum = (abs(row - sums) <= (slack + ROUNDING * abs(sums) if is_rounded else 1e-9 * abs(sums))) & (
            counts > 0
        )
        agrees = is_sum | (abs(row - sums / counts.clip(1)) <= slack) & (counts > 1)
        if not agrees.any():
            return Agreement(1, False, False, 0)
        best = agrees.sum(axis=1).argmax()
        # Equal figures are often one column twice, so they count once.
        _, columns = np.unique(np.where(agrees[best], row, np.nan), return_index=True)
        chance = np.where(
            agrees[best], self._chances(row, slack + ROUNDING * abs(row) * is_rounded * is_sum[best]), 1
        )
        is_most = 2 * agrees[best].sum() > (row == row).sum()
        return Agreement(
            chance[columns].prod(), is_most, (is_sum[best] & (row != 0)).any(), counts[best].max()
        )

    def _chances(self, row: np.ndarray, slack: np.ndarray) -> np.ndarray:
        """For each figure, roughly how often an ordinary one comes that near it."""
        n_alike = (abs(self._sample - row[:, None]) <= slack[:, None]).sum(axis=1)
        spread = np.maximum(self._high - self._low, 2 * slack)
        distance = abs(row - (self._low + self._high) / 2) / spread
        return np.maximum(2 * slack / spread / (1 + distance) ** 3, (n_alike - 1) / self._sample.shape[1])


def may_be_sums(figures: np.ndarray) -> np.ndarray:
    """A quick first test of every row: two figures, and half of them, each sum some run of rows before it."""
    n_sums, n_known = np.zeros((2, figures.shape[1]), np.int8)
    for column in figures:
        sizes = np.fmax(abs(column), 0)
        before, running = sizes[:-2] + sizes[1:-1], np.append(0, sizes.cumsum())
        rows = 2 + np.flatnonzero((sizes[2:] >= before * (1 - 1e-9)) & (before > 0))
        _, which, counts = np.unique(sizes[rows], return_inverse=True, return_counts=True)
        rows = rows[counts[which] < COMMON]
        starts, slack = running[rows] - sizes[rows], 1e-9 * running[rows]
        n_sums[rows] += (running[running.searchsorted(starts - slack)] <= starts + slack) | (starts < 0)
        n_known += column == column
    return (n_sums > 1) & (2 * n_sums >= n_known)


def _half_of_last_digit(row: np.ndarray) -> np.ndarray:
    scaled = row * 10.0 ** np.arange(10)[:, None]
    is_whole = abs(scaled - scaled.round()) <= 1e-14 * abs(scaled)
    return 0.5 * 10.0 ** -np.where(is_whole.any(axis=0), is_whole.argmax(axis=0), 10)
