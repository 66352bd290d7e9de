"""Ranking an array, a block of columns at a time: by counting where it can, and else by sorting."""

import threading
from collections.abc import Iterator

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.jit.bits import bit_length, bits_of
from bosco.engine.jit.compiling import inlined, kernel, step
from bosco.engine.jit.memory import Span, prefetch
from bosco.engine.jit.vectors import maximum, minimum, where
from bosco.engine.ranking.table import NO_SOURCE, RankedTable, SourceMatrix
from bosco.engine.sorting import sort_entries, spare_size
from bosco.engine.threads import SIGNAL_SECONDS, blocks, parallel_loop, parallel_map

COMMON_SHARE = 0.5  # of the rows: from here on, skipping a value is quicker than counting it
BLOCK_CELLS = 1 << 15  # a block of columns stays in the cache while it is ranked
_HIGHEST = 2**63 - 1
SLAB_ROWS = 4096  # rows that are transposed at once, so that they stay in the cache
CACHED_BYTES = 1 << 23  # a smaller table stays in the processor's cache
BORROWED_CELLS = 1 << 20  # from here on, distinct values would take much memory,
ROWS_PER_VALUE = 8  # in the columns that have fewer rows than this for each
MOST_ROW_BYTES = 128  # two cache lines
LOOK_AHEAD = 48  # rows, when they are taken in the order of their values
LINE_COLUMNS = 8  # columns that share a cache line in a row-major table


class DenseRanker:
    def __init__(self, matrix: Span, columns: Span, borrows: bool) -> None:
        self.matrix, self.columns, self.n_rows = matrix, columns, len(matrix)
        self.longest = max(self.n_rows, int(columns["n_levels"].max()))
        self.at_once = min(max(BLOCK_CELLS // self.n_rows, 1), len(columns))
        # Room for the worst case. Pages that are never written are never given memory.
        self.cells = np.empty(matrix.size * (self.longest.bit_length() + 7 >> 3) + 4, np.uint8)
        self.values = np.empty(matrix.size + int(columns["n_levels"].sum()))
        self.source = _source_of(matrix) if borrows and matrix.size >= BORROWED_CELLS else NO_SOURCE
        self.n_bytes = self.n_values = 0
        self.is_claimed, self.is_ranked = np.zeros((2, len(columns)), bool)
        self._lock, self._of_thread = threading.Condition(), threading.local()

    def empty_table(self) -> RankedTable:
        return RankedTable(
            self.n_rows, self.columns, self.cells, self.cells[:0], 0, self.values, self.source, None
        )

    def full_table(self, n_threads: int) -> RankedTable:
        n_rows, columns = self.n_rows, self.columns
        per_line = min(LINE_COLUMNS, len(columns) // (4 * n_threads), 128 * BLOCK_CELLS // n_rows)
        per_block = max(self.at_once, per_line)

        def rank_blocks(jobs: Iterator[slice], _: Span) -> None:
            scratch, transposed = (
                _BlockRanker(self.at_once, n_rows, self.longest),
                np.empty((per_block, n_rows)),
            )
            for block in jobs:
                by_column = transposed[: block.stop - block.start]
                for rows in blocks(n_rows, SLAB_ROWS):
                    by_column[:, rows] = self.matrix[rows, block].T
                for part in blocks(len(by_column), self.at_once):
                    self._rank(scratch, by_column[part], columns[block][part])

        parallel_loop(
            rank_blocks, blocks(len(columns), per_block), n_threads, brief=n_rows <= 32 * BLOCK_CELLS
        )
        cells, values = self.cells[: self.n_bytes + 4], self.values[: self.n_values]
        return RankedTable(
            n_rows, columns, cells, *_by_row(columns, cells, n_rows, n_threads), values, self.source, None
        )

    def rank_now(self, is_wanted: Span) -> Span:
        """Rank more columns of the `empty_table`, from any thread. Returns which columns may now be read.

        A wanted one is missing from those if another thread is still ranking it.
        """
        if not hasattr(self._of_thread, "scratch"):
            self._of_thread.scratch = _BlockRanker(self.at_once, self.n_rows, self.longest)
        with self._lock:  # claim them, since the table has room to rank each only once
            own = np.flatnonzero(is_wanted & ~self.is_claimed)
            self.is_claimed[own] = True
        for part in blocks(len(own), self.at_once):
            described, by_column = self.columns[own[part]], self.matrix[:, own[part]].T
            self._rank(self._of_thread.scratch, np.ascontiguousarray(by_column, np.float64), described)
            self.columns[own[part]] = described
        with self._lock:
            self.is_ranked[own] = True
            self._lock.notify_all()
            self._lock.wait_for(lambda: self.is_ranked[is_wanted].all(), SIGNAL_SECONDS)
            return self.is_ranked.copy()

    def _rank(self, scratch: "_BlockRanker", by_column: Span, described: Span) -> None:
        ranks, distinct = scratch.rank(by_column, described)
        most_values = self.longest if self.source is NO_SOURCE else self.n_rows // ROWS_PER_VALUE
        n_bytes, n_values = _measure(described, ranks, most_values)
        with self._lock:
            start, first_value = self.n_bytes, self.n_values
            self.n_bytes, self.n_values = start + n_bytes, first_value + n_values
        _pack(described, ranks, distinct, self.cells, start, self.values, first_value)


def _source_of(matrix: Span) -> SourceMatrix:
    if matrix.dtype not in (np.float64, np.float32) or not (matrix.flags.forc and matrix.flags.aligned):
        return NO_SOURCE
    cells = matrix.ravel("K")
    spans = (cells, NO_SOURCE.singles) if matrix.dtype == np.float64 else (NO_SOURCE.doubles, cells)
    return SourceMatrix(*spans, *(stride // matrix.itemsize for stride in matrix.strides))


def _by_row(columns: Span, cells: Span, n_rows: int, n_threads: int) -> tuple[Span, int]:
    """A copy with each row's ranks side by side, and the bytes in a row; or nothing if it would not pay.

    A deep node's rows are far apart, so by column each rank costs a cache miss, and by row they share one.
    """
    row_bytes = int(columns["width"].sum())
    if len(cells) < CACHED_BYTES or row_bytes > MOST_ROW_BYTES:
        return cells[:0], 0
    columns["row_offset"] = np.cumsum(columns["width"]) - columns["width"]
    copy = np.empty(len(cells), np.uint8)

    def copy_rows(rows: slice) -> None:
        _copy_rows(columns, cells, copy, row_bytes, rows.start, rows.stop)

    parallel_map(copy_rows, blocks(n_rows, SLAB_ROWS), n_threads)
    return copy, row_bytes


@kernel
def _copy_rows(columns: Span, cells: Span, copy: Span, row_bytes: int, first: int, end: int) -> None:
    for index in range(len(columns)):
        column, width = columns[index], int(columns[index].width)
        for byte in range(width):
            source, target = cells[column.start + byte :], copy[column.row_offset + byte :]
            for row in range(first, end):
                target[row * row_bytes] = source[row * width]


class _BlockRanker:
    """One thread's memory for ranking a few columns at a time."""

    def __init__(self, n_columns: int, n_rows: int, longest: int) -> None:
        self.distinct = np.empty((n_columns, longest))
        self.ranks = np.empty((n_columns, n_rows), np.int32)
        self.keys = np.empty((n_columns, n_rows), np.int64)
        self.spare, self.unranked = np.empty(spare_size(longest), np.int64), np.empty(n_columns, np.int64)

    def rank(self, source: Span, columns: Span) -> tuple[Span, Span]:
        """The ranks and distinct values of columns x rows, valid until the next call."""
        ranks, distinct = self.ranks[: len(columns)], self.distinct[: len(columns)]
        count = _rank_whole_numbers(source, columns, ranks, distinct, self.spare, self.unranked)
        if count:
            unranked, keys = self.unranked[:count], self.keys[:count]
            _make_keys(source, unranked, keys)
            keys.sort(axis=1)  # several times as fast as an argsort
            _rank_sorted(source, unranked, keys, columns, ranks, distinct, self.spare)
        return ranks, distinct


@step
def _whole_range(source: Span, n_rows: int, limit: int) -> tuple[float, int]:
    """The lowest value and the number of whole numbers from it to the highest; 0 if that will not do."""
    low, high = np.inf, -np.inf
    for row in range(n_rows):
        value = source[row]
        if value == value:
            if not (abs(value) < 2.0**52 and float(int(value)) == value):
                return 0.0, 0
            low, high = minimum(value, low), maximum(value, high)
    return (low, int(high - low) + 1) if 0 <= high - low < limit else (0.0, 0)


@kernel
def _rank_whole_numbers(
    source: Span, columns: Span, ranks: Span, distinct: Span, counts: Span, unranked: Span
) -> int:
    """Rank by counting, with no sort, the columns that hold whole numbers in a short range.

    Lists the other columns in `unranked`, and returns their number.
    """
    n_rows, longest, n_unranked = len(source) // len(columns), len(distinct) // len(columns), 0
    for index in range(len(columns)):
        column, cells, out = columns[index], source[index * n_rows :], ranks[index * n_rows :]
        low, size = (0.0, int(column.n_levels)) if column.n_levels else _whole_range(cells, n_rows, longest)
        if size == 0:
            unranked[n_unranked], n_unranked = index, n_unranked + 1
            continue
        for bin in range(size + 1):
            counts[bin] = 0
        for row in range(n_rows):
            out[row] = int(where(cells[row] == cells[row], cells[row] - low, float(size)))
            counts[out[row]] += 1
        rank, column.common = 0, NONE
        for bin in range(size + 1):
            if counts[bin] >= COMMON_SHARE * n_rows:
                column.common = rank
            present = bin < size and (counts[bin] > 0 or column.n_levels > 0)
            counts[bin] = rank
            if present:
                distinct[index * longest + rank] = low + bin
                rank += 1
        column.n_values = rank
        for row in range(n_rows):
            out[row] = counts[out[row]]
    return n_unranked


@inlined
def _sort_key(value: float) -> int:
    """An integer that sorts as the value does, with both zeros equal and NaN last."""
    bits = where(value == value, bits_of(value + 0.0), _HIGHEST)
    return bits ^ (bits >> 63 & _HIGHEST)


@kernel
def _make_keys(source: Span, which: Span, keys: Span) -> None:
    """Each value's sort key, with its row in place of the lowest bits."""
    n_rows = len(keys) // len(which)
    row_bits = bit_length(n_rows)
    for turn in range(len(which)):
        cells, out = source[which[turn] * n_rows :], keys[turn * n_rows :]
        for row in range(n_rows):
            out[row] = _sort_key(cells[row]) >> row_bits << row_bits | row


@inlined
def _take_in_order(cells: Span, keys: Span, first: int, end: int, mask: int, values: Span) -> None:
    for i in range(first, end):
        prefetch(cells, keys[minimum(i + LOOK_AHEAD, end - 1)] & mask)
        values[i] = cells[keys[i] & mask]


@step
def _finish_sort(cells: Span, keys: Span, at: int, n_rows: int, values: Span, spare: Span) -> None:
    """Sort the values around `at` that differ only in the bits which gave way to the row."""
    row_bits, first, end = bit_length(n_rows), at, at
    mask, shared = (1 << row_bits) - 1, keys[at] >> row_bits
    while first > 0 and keys[first - 1] >> row_bits == shared:
        first -= 1
    while end < n_rows and keys[end] >> row_bits == shared:
        end += 1
    for i in range(first, end):
        keys[i] = (_sort_key(values[i]) & mask) << row_bits | keys[i] & mask
    sort_entries(keys[first:], end - first, row_bits, row_bits, spare)
    for i in range(first, end):
        keys[i] = shared << row_bits | keys[i] & mask
    _take_in_order(cells, keys, first, end, mask, values)


@kernel
def _rank_sorted(
    source: Span, which: Span, keys: Span, columns: Span, ranks: Span, distinct: Span, spare: Span
) -> None:
    n_rows, longest = len(source) // len(columns), len(distinct) // len(columns)
    mask = (1 << bit_length(n_rows)) - 1
    for turn in range(len(which)):
        index, rows = which[turn], keys[turn * n_rows :]
        column, cells, out = columns[index], source[index * n_rows :], ranks[index * n_rows :]
        values, rank, previous = distinct[index * longest :], -1, np.nan
        _take_in_order(cells, rows, 0, n_rows, mask, values)
        for i in range(1, n_rows):
            if values[i] < values[i - 1]:
                _finish_sort(cells, rows, i, n_rows, values, spare)
        for i in range(n_rows):
            prefetch(out, rows[minimum(i + LOOK_AHEAD, n_rows - 1)] & mask)
            value = values[i]
            rank += (i == 0) | (value > previous) | ((value != value) & (previous == previous))
            out[rows[i] & mask], values[rank], previous = rank, value, value
        column.n_values = rank + (previous == previous)
        # A value that fills half of the rows is the median.
        median, count = out[rows[n_rows // 2] & mask], 0
        for row in range(n_rows if rank <= (1 - COMMON_SHARE) * n_rows else 0):
            count += out[row] == median
        column.common = median if count >= COMMON_SHARE * n_rows else NONE


@kernel
def _measure(columns: Span, ranks: Span, most_values: int) -> tuple[int, int]:
    """Choose each column's width, and whether to keep its values. Returns the bytes and values needed."""
    n_rows, n_bytes, n_values = len(ranks) // len(columns), 0, 0
    for index in range(len(columns)):
        column, top = columns[index], columns[index].n_values - 1
        if top & 255 == 255:  # one more rank, for missing values, would take another byte
            for row in range(n_rows):
                top = maximum(top, ranks[index * n_rows + row])
        column.width = maximum((bit_length(top) + 7) >> 3, 1)
        n_bytes += column.width * n_rows
        is_kept = column.n_values <= most_values or column.n_levels > 0
        column.first_value = 0 if is_kept else NONE
        n_values += column.n_values * is_kept
    return n_bytes, n_values


@kernel
def _pack(
    columns: Span, ranks: Span, distinct: Span, cells: Span, start: int, values: Span, first_value: int
) -> None:
    n_rows, longest = len(ranks) // len(columns), len(distinct) // len(columns)
    for index in range(len(columns)):
        column, source, width = columns[index], ranks[index * n_rows :], columns[index].width
        column.start = start
        for byte in range(width):
            for row in range(n_rows):
                cells[start + row * width + byte] = source[row] >> (8 * byte)
        start += width * n_rows
        if column.first_value != NONE:
            for rank in range(column.n_values):
                values[first_value + rank] = distinct[index * longest + rank]
            column.first_value, first_value = first_value, first_value + column.n_values
