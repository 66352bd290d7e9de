"""A table's values replaced by their ranks, once for all trees."""

from typing import Any

import numpy as np

from bosco.engine.jit.memory import Span
from bosco.engine.ranking.dense import DenseRanker
from bosco.engine.ranking.sparse import rank_sparse
from bosco.engine.ranking.table import COLUMN, RankedTable, SparseRanks


def rank_table(
    matrix: Any, n_levels: Span, n_threads: int, borrows: bool = False, is_lazy: bool = False
) -> tuple[RankedTable, DenseRanker | None]:
    """Rank a 2-D array or a sparse matrix. Columns with levels hold codes from 0, or NaN.

    A table that `borrows` may refer to a large array in place of copying its values. Random cuts
    need the copy. A lazy table has no ranks yet, and comes with the ranker to ask for them.
    """
    columns = np.zeros(matrix.shape[1], COLUMN)
    columns["n_levels"] = n_levels
    if not isinstance(matrix, np.ndarray):
        return rank_sparse(matrix, columns), None
    ranker = DenseRanker(matrix, columns, borrows)
    return (ranker.empty_table(), ranker) if is_lazy else (ranker.full_table(n_threads), None)
