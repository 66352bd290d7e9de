"""Hashes of a few training rows, by which a tree knows them again in any order or company."""

from typing import NamedTuple

import numpy as np
import scipy  # which loads `special`, a slow import, only when it is used

from bosco.data import Matrix
from bosco.engine.analysis.hashing import add_to_hashes
from bosco.engine.threads import blocks
from bosco.model.chunks import CHUNK_CELLS, by_rows, dense_rows

HASH = np.dtype("<u4")
FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 32, 512, 1 << 15  # so that a fit does not notice the cost
FALSE_ALARMS = 1e-4  # the chance that new rows are taken for training rows
HARMLESS_SHARE = 0.1  # of training rows among new ones
_MANY_ROWS = 100
_JITTER = np.arange(MOST_ROWS) * (5**0.5 - 1) / 2 % 1  # even steps could miss every other row


def row_hashes(matrix: Matrix, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Of some rows' cells and targets, narrowed to float32 so that a narrowed copy is known too."""
    source, hashes = by_rows(matrix), np.zeros(len(rows), np.int64)
    for part in blocks(len(rows), CHUNK_CELLS // matrix.shape[1]):
        for table in source, y:
            add_to_hashes(dense_rows(table, rows[part]), hashes[part])
    return hashes.astype(HASH)


def _spread_over(n_rows: int, count: int) -> np.ndarray:
    steps = np.arange(count)
    if count == n_rows:
        return steps
    return steps * n_rows // count + (_JITTER[:count] * (n_rows // count)).astype(np.intp)


class SeenRows(NamedTuple):
    n_rows: int  # that the tree's fit had
    hashes: bytes

    @classmethod
    def of(cls, matrix: Matrix, y: np.ndarray) -> "SeenRows":
        count = min(len(y), MOST_ROWS, max(FEWEST_ROWS, MOST_CELLS // matrix.shape[1]))
        return cls(len(y), row_hashes(matrix, y, _spread_over(len(y), count)).tobytes())

    def only(self, drawn: np.ndarray) -> "SeenRows":
        """Those that a mask over the fit's rows marks."""
        own = np.frombuffer(self.hashes, HASH)
        return SeenRows(int(drawn.sum()), own[drawn[_spread_over(self.n_rows, len(own))]].tobytes())

    def abound_in(self, given: np.ndarray) -> bool:
        """Whether more than a harmless share of the rows with these hashes are training rows.

        New rows can equal training rows by chance, but then they equal each other as often. So among
        the hashes that occur just twice in both lists together, count those that are once in each.
        """
        own = np.frombuffer(self.hashes, HASH)
        if not len(own):
            return False
        if len(given) == self.n_rows and np.array_equal(given[_spread_over(len(given), len(own))], own):
            return True
        # New rows that seldom repeat would miss some of so many, however the training rows repeated.
        if (
            len(set(own)) >= _MANY_ROWS
            and len(given) <= 3 * len(np.unique(given))
            and np.isin(own, given).all()
        ):
            return len(given) * HARMLESS_SHARE < self.n_rows
        hashes, counts = np.unique(np.concatenate([own, given]), return_counts=True)
        pairs, own_hashes, own_counts = hashes[counts == 2], *np.unique(own, return_counts=True)
        n_shared, n_all = len(np.intersect1d(pairs, own_hashes[own_counts == 1])), len(own) + len(given)
        chance = 2 * len(own) * len(given) / (n_all * (n_all - 1))
        share = (n_shared - chance * len(pairs)) * self.n_rows / (len(own) * len(given))
        return bool(
            share > HARMLESS_SHARE and scipy.special.bdtrc(n_shared - 1, len(pairs), chance) < FALSE_ALARMS
        )
