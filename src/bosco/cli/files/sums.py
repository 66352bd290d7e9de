"""Whether a row's figures sum or average the rows above it. Figures are columns x rows, with NaN for none."""

import numpy as np

FEW_TERMS, MANY_TERMS = 4, 10  # in a sum: so many that two sums, or that one, do not agree by chance
CHANCE = 0.02  # means that would agree more rarely than this do so by design
ROUNDING = 1e-3  # of a sum whose terms were rounded after they were added


class RunningSums:
    """A summary covers the rows since the last one or all the rows, or, under another summary, since any."""

    def __init__(self, n_columns: int) -> None:
        self._totals = np.zeros((4, n_columns))  # sums, sums of squares, counts, and counts of all but zeros
        self._starts, self.largest = [self._totals], np.zeros(n_columns)

    def add(self, figures: np.ndarray) -> None:
        counts = (figures == figures).sum(axis=1), (abs(figures) > 0).sum(axis=1)
        known = np.nan_to_num(figures)
        self._totals = self._totals + np.array([known.sum(axis=1), np.vecdot(known, known), *counts])
        self.largest = np.maximum(self.largest, abs(known).max(axis=1, initial=0))

    def end_group(self) -> None:
        if (self._totals != self._starts[-1]).any():
            self._starts.append(self._totals)

    def explain(self, row: np.ndarray, has_label: bool, follows_summary: bool) -> bool:
        """With a label such as "Total", fewer figures need to agree, and less exactly."""
        starts = self._starts if follows_summary else [self._starts[0], self._starts[-1]]
        sums, squares, counts, terms = (self._totals - np.array(starts)).transpose(1, 0, 2)
        n_figures, slack = (row == row).sum(), _half_of_last_digit(row) + 1e-9 * abs(row)
        is_sum = abs(row - sums) <= (slack + ROUNDING * abs(sums) if has_label else 1e-9 * abs(sums))
        means = sums / counts.clip(1)
        is_sum, is_mean = is_sum & (counts > 0), (abs(row - means) <= slack) & (counts > 1)
        agrees, is_long_sum = is_sum | is_mean, is_sum & (terms >= FEW_TERMS)
        is_most, is_all = 2 * agrees.sum(axis=1) > n_figures, agrees.sum(axis=1) == n_figures
        # An ordinary row lies near the mean too, the more often the less its column spreads.
        spreads = np.sqrt((squares / counts.clip(1) - means**2).clip(0))
        chance = np.where(is_mean, slack / np.maximum(spreads, slack), 1).prod(axis=1)
        if has_label:
            is_telling = (is_sum & (terms > 0)).any(axis=1) | (chance < CHANCE) | follows_summary
            return bool(is_long_sum.any() or (is_most & is_telling).any())
        return bool(
            any(len(set(row[columns])) > 1 for columns in is_long_sum[is_most])
            or (is_sum & (terms >= MANY_TERMS))[is_all].any()
            or (follows_summary and (chance[is_all] < CHANCE**2).any())
        )


def stand_out(figures: np.ndarray) -> np.ndarray:
    """The rows in which most figures, and two at least, reach the sum of the few before them."""
    n_large, n_known = np.zeros((2, figures.shape[1]), np.int8)
    for column in figures:
        known = np.nan_to_num(column)
        before = abs(np.convolve(known, np.ones(FEW_TERMS))[: len(known) - 1])
        n_large[1:] += (abs(known[1:]) >= before * (1 - ROUNDING)) & (before > 0)
        n_known += column == column
    return (n_large > 1) & (2 * n_large > n_known)


def _half_of_last_digit(row: np.ndarray) -> np.ndarray:
    scaled = row * 10.0 ** np.arange(10)[:, None]
    is_whole = np.isclose(scaled, scaled.round(), 1e-14, 0)
    return 0.5 * 10.0 ** -np.where(is_whole.any(axis=0), is_whole.argmax(axis=0), 10)
