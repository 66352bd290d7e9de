"""Rows pass through a model in chunks, which threads share and which bound any copy of them."""

from collections.abc import Iterator

import numpy as np

from bosco.data import Matrix
from bosco.engine.predicting.routing import Chunk
from bosco.engine.predicting.scattering import scatter_rows
from bosco.engine.threads import blocks

CHUNK_CELLS = 1 << 19
CHUNK_ROWS = 1 << 15
# A wide chunk that needs no copy may have more cells, so that it has enough rows for vector instructions.
WIDE_CELLS = 1 << 24
WIDE_ROWS, WIDE_SPARSE_ROWS = 1024, 128
TRANSPOSED_PER_TRAVERSAL = 8  # cells that can be transposed in the time that it saves one row in one tree


def by_rows(matrix: Matrix) -> Matrix:
    """The matrix in a form whose rows are quick to take."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.tocsr()


def dense_rows(matrix: Matrix, rows: np.ndarray) -> np.ndarray:
    """Some rows as float64, stored by row."""
    taken = matrix[rows]
    return np.ascontiguousarray(taken if isinstance(taken, np.ndarray) else taken.toarray(), np.float64)


def rows_at_once(matrix: Matrix, n_trees: int, kept: np.ndarray | None = None) -> int:
    """The most rows in a chunk of this matrix."""
    width, is_dense = matrix.shape[1] if kept is None else len(kept), isinstance(matrix, np.ndarray)
    if is_dense and _needs_copy(matrix, n_trees):
        return CHUNK_CELLS // width
    wide_rows = WIDE_ROWS if is_dense else WIDE_SPARSE_ROWS
    return max(CHUNK_CELLS // width, min(wide_rows, WIDE_CELLS // width))


def even_chunks(n_rows: int, most_rows: int, n_threads: int) -> list[slice]:
    """Chunks of about one size, as many for each thread."""
    n_chunks = -(-n_rows // (max(1, min(most_rows, CHUNK_ROWS)) * n_threads)) * n_threads
    return blocks(n_rows, -(-n_rows // max(n_chunks, 1)))


def read_chunks(
    matrix: Matrix, chunks: Iterator[slice], n_trees: int, kept: np.ndarray | None = None
) -> Iterator[tuple[slice, Chunk]]:
    """The chunks of a matrix from `by_rows`, each valid until the next.

    If the matrix is sparse, they hold only the `kept` columns, or all for None.
    """
    if isinstance(matrix, np.ndarray):
        for rows in chunks:
            yield rows, _dense_chunk(matrix, rows, n_trees)
        return
    kept = np.arange(matrix.shape[1]) if kept is None else kept
    offsets, stride, wipe = np.zeros(matrix.shape[1], np.int32), 0, None
    for rows in chunks:
        starts = matrix.indptr[rows.start : rows.stop + 1].astype(np.int64)
        n_rows, entries = len(starts) - 1, slice(starts[0], starts[-1])
        if n_rows > stride:  # by column, as batches read it
            cells, stride = np.zeros(n_rows * (1 + len(kept))), n_rows  # the first column takes all others
            offsets[kept] = np.arange(1, 1 + len(kept)) * stride
        elif wipe:  # entry by entry, which costs far less than zeroing a wide chunk
            scatter_rows(*wipe, np.zeros(len(wipe[1])), offsets, cells)
        wipe = starts, np.ascontiguousarray(matrix.indices[entries], np.int32)
        scatter_rows(*wipe, np.ascontiguousarray(matrix.data[entries], np.float64), offsets, cells)
        yield rows, Chunk(cells[stride:], n_rows, 1, stride)


def _repays_transposing(matrix: Matrix, n_trees: int) -> bool:
    """Batches read columns, so many trees prefer those."""
    return (n_trees - 1) * TRANSPOSED_PER_TRAVERSAL >= matrix.shape[1] and not matrix.flags.f_contiguous


def _needs_copy(matrix: Matrix, n_trees: int) -> bool:
    is_readable = matrix.dtype == np.float64 and matrix.flags.forc and matrix.flags.aligned
    return not is_readable or _repays_transposing(matrix, n_trees)


def _dense_chunk(matrix: np.ndarray, rows: slice, n_trees: int) -> Chunk:
    n_rows, width, first = rows.stop - rows.start, matrix.shape[1], rows.start
    if _needs_copy(matrix, n_trees):
        matrix = matrix[rows].astype(np.float64, "F" if _repays_transposing(matrix, n_trees) else "K")
        first = 0
    row_step, column_step = (width, 1) if matrix.flags.c_contiguous else (1, len(matrix))
    return Chunk(matrix.ravel("K")[first * row_step :], n_rows, row_step, column_step)
