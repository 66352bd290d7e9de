"""`Ranking`: rows in the order of their probability of one class. Tied rows share a place."""

import numpy as np

from bosco.table import Table

N_PARTS = 10
THRESHOLDS = np.arange(1, 20) / 20


class Ranking:
    def __init__(self, probabilities: np.ndarray, is_positive: np.ndarray) -> None:
        falling, self._places = np.unique(-probabilities, return_inverse=True)
        self._probabilities, self._is_positive = -falling, is_positive

    def _counts(self, weights: np.ndarray | float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """The positive rows and all rows, down to each place."""
        parts = self._is_positive * weights, np.ones(len(self._places)) * weights
        found, rows = (np.append(0, np.bincount(self._places, part).cumsum()) for part in parts)
        return found, rows

    def roc_auc(self, weights: np.ndarray) -> float:
        found, rows = self._counts(weights)
        return ratio(np.trapezoid(found, rows - found), found[-1] * (rows - found)[-1])

    def average_precision(self, weights: np.ndarray) -> float:
        found, rows = self._counts(weights)
        return ratio(np.diff(found) @ (found / rows.clip(1))[1:], found[-1])

    def gains(self) -> Table:
        found, rows = self._counts()
        shares = np.arange(1, N_PARTS + 1) / N_PARTS
        taken = np.interp(shares * rows[-1], rows, found)
        rate = taken / (shares * rows[-1])
        recall = taken / (found[-1] or np.nan)
        return Table(share=shares, rate=rate, recall=recall, lift=recall / shares)

    def thresholds(self) -> Table:
        found, rows = self._counts()
        places = np.searchsorted(-self._probabilities, -THRESHOLDS, "right")
        hits, called, n_positive, n_rows = found[places], rows[places], found[-1], rows[-1]
        with np.errstate(invalid="ignore"):
            return Table(
                threshold=THRESHOLDS,
                rows=called.astype(np.int64),
                precision=hits / called,
                recall=hits / n_positive,
                f1=2 * hits / (called + n_positive),
                accuracy=(n_rows - n_positive - called + 2 * hits) / n_rows,
            )

    def calibration(self) -> Table:
        """In bins of a tenth of probability, less the empty ones."""
        probabilities = self._probabilities[self._places]
        _, bins, rows = np.unique(
            (probabilities * N_PARTS).astype(int).clip(max=N_PARTS - 1),
            return_inverse=True,
            return_counts=True,
        )
        return Table(
            probability=np.bincount(bins, probabilities) / rows,
            rate=np.bincount(bins, self._is_positive) / rows,
            rows=rows,
        )


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
