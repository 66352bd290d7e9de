"""Columns of names or ids, which would win every split of a single tree by naming its rows."""

import numpy as np
import scipy.sparse

from bosco.fitting.training import Training
from bosco.model.seen import row_hashes

# A category is suspect if it has this many levels and so few rows for each,
MANY_LEVELS, FEW_ROWS_EACH = 24, 5
ALL_DISTINCT_LEVELS = 10  # or this many, and no two rows share one.
LEAST_R2 = 0.05  # on held-out rows, for a suspect to be kept


def find_identifiers(training: Training, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """The positions of those columns, judged on some of the rows; or none, if they are all that there is."""
    schema = training.schema
    if not schema.described or schema.n_columns == 1:
        return np.empty(0, np.int64)

    def names_rows(index: int) -> bool:
        codes = training.matrix[rows, index]
        known = ~np.isnan(codes)
        levels = codes[known].astype(np.intp)
        n_levels = np.count_nonzero(np.bincount(levels))
        all_distinct = ALL_DISTINCT_LEVELS <= n_levels == len(levels)
        is_suspect = all_distinct or (n_levels >= MANY_LEVELS and len(levels) < FEW_ROWS_EACH * n_levels)
        if not is_suspect:
            return False
        judged = _without_copies(training, np.arange(training.n_rows)[rows][known], index)
        return not _predict(training.matrix[judged, index], training.task.targets(training.y[judged]))

    candidates = np.flatnonzero((schema.n_levels >= ALL_DISTINCT_LEVELS) & ~schema.chosen)
    found = candidates.compress([names_rows(index) for index in candidates.tolist()])
    return found[:0] if len(found) == schema.n_columns else found


def _without_copies(training: Training, rows: np.ndarray, index: int) -> np.ndarray:
    """A copy of a row, such as resampling makes, would predict it by any name, so copies count once.

    But equal rows are natural if the other columns have few values, and nearly every level recurs.
    """
    levels, others = training.matrix[rows, index], np.delete(training.matrix[rows], index, axis=1)
    y, sizes, everyone = training.y[rows], np.unique(levels, return_counts=True)[1], np.arange(len(rows))
    hashes = row_hashes(others, y, everyone)
    if len(np.unique(row_hashes(others, 0 * y, everyone))) < len(sizes) / 4 and np.mean(sizes == 1) < 0.1:
        return rows
    return rows[np.unique(levels.astype(np.int64) << 32 | hashes, return_index=True)[1]]


def _predict(levels: np.ndarray, targets: scipy.sparse.csr_array) -> bool:
    """Whether most rows have others of their level, and each, held out, is nearer to those than to the mean.

    A row is predicted by the mean of its level's other rows and of one more row at the overall mean.
    """
    _, levels, sizes = np.unique(levels, return_inverse=True, return_counts=True)
    if np.mean(sizes[levels] > 1) < 0.5:
        return False
    members = scipy.sparse.csr_array((np.ones(len(levels)), (levels, np.arange(len(levels)))))
    sums, mean = members @ targets, targets.mean(axis=0)
    # By level, around the overall mean: the sum of the squares, and the square of the sum.
    offsets = sizes * (mean @ mean) - 2 * (sums @ mean)
    squares = members @ targets.power(2).sum(axis=1) + offsets
    squared_sums = sums.power(2).sum(axis=1) + sizes * offsets
    errors = (1 + 1 / sizes) ** 2 * squares - (1 + 2 / sizes) * squared_sums / sizes
    return bool(errors.sum() < (1 - LEAST_R2) * squares.sum())
