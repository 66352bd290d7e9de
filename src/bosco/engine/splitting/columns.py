"""Bringing one column's ranks into the current node.

Every kind of split is a cut in some *ordering* of a column: its values with the missing ones last or
first, or a category's levels in some order. `loading` chooses among these steps.
"""

from bosco.engine.constants import BEYOND, NONE
from bosco.engine.jit.bits import low_bits, lowest_bit
from bosco.engine.jit.compiling import inlined, optional, step
from bosco.engine.jit.gathers import gather_rows
from bosco.engine.jit.memory import Element, Span, prefetch, word_at
from bosco.engine.jit.vectors import (
    WIDE,
    largest,
    load,
    maximum,
    minimum,
    smallest,
    store,
    where,
    wide,
    wide_from,
)
from bosco.engine.ranking import RankedTable
from bosco.engine.sorting import count_below
from bosco.engine.state import MISSING_FIRST, LoadedColumn, Node, Sample, SparseNode, Work

SCATTERED = 8  # a node with under one row in this many reads the table by row
ENTRIES_PER_SEARCH = 16  # walking this many of a sparse column's entries costs one binary search
ENTRIES_PER_COLUMN = 1  # a node with more entries than this has few constant columns to find


@inlined
def cells_of(table: RankedTable, node: Node, described: Element) -> tuple[Span, int, int]:
    """Where this node had best read a dense column: row r's rank is `word_at(cells, r * stride) & mask`."""
    mask = (1 << 8 * described.width) - 1
    if table.row_bytes and node.size * SCATTERED < table.n_rows:
        return table.cells_by_row[described.row_offset :], table.row_bytes, mask
    return table.cells[described.start :], int(described.width), mask


@inlined
def rank_at(work: Work, index: int, place: int) -> int:
    """One row's rank in a dense column, as `gather` would give it."""
    cells, stride, mask = cells_of(work.table, work.node, work.table.columns[index])
    rank, start = (
        word_at(cells, work.sample.rows[work.node.start + place] * stride) & mask,
        work.orders.starts[index],
    )
    return rank if start == NONE else work.orders.positions[start + rank]


@inlined
def gather(work: Work, index: int) -> None:
    """The column's own ranks, with missing values last."""
    column, described, size = work.column, work.table.columns[index], work.node.size
    column.index, column.ordering, column.count, column.common = index, 0, size, described.common
    if work.sparse_node is not None:
        _gather_sparse(work.sparse_node, work.sample, work.node, work.column, index)
        return
    rows, ranks = work.sample.rows[work.node.start :], column.ranks
    cells, stride, mask = cells_of(work.table, work.node, described)
    if work.orders.starts[index] == NONE:
        for at in range(0, size, WIDE):
            store(ranks, at, gather_rows(cells, rows, at, stride))
    else:
        positions = work.orders.positions[work.orders.starts[index] :]
        for i in range(size):
            ranks[i] = positions[word_at(cells, rows[i] * stride) & mask]
        column.common = NONE if column.common == NONE else positions[column.common]
        mask = BEYOND
    settle(column, size, mask)


@inlined
def settle(column: LoadedColumn, size: int, mask: int) -> None:
    """Drop the bits that are not the ranks', pad the last vector, and find the range."""
    ranks, count = column.ranks, column.count
    low, high = wide(column.common if count < size else BEYOND), wide(column.common if count < size else 0)
    for at in range(0, count, WIDE):
        held, seen = wide_from(at) < count, load(ranks, at) & mask
        padded = where(held, seen, BEYOND)
        store(ranks, at, padded)
        low, high = minimum(low, padded), maximum(high, where(held, seen, 0))
    column.low, column.high = smallest(low), largest(high)


@step
def translate(column: LoadedColumn, size: int, positions: Span) -> None:
    """Replace each rank by its position in a table."""
    ranks = column.ranks
    for i in range(column.count):
        ranks[i] = positions[ranks[i]]
    column.common = NONE
    settle(column, size, BEYOND)


@step
def put_missing_first(column: LoadedColumn, size: int, missing: int) -> None:
    """Missing becomes rank 0, and every other rank rises by one."""
    ranks = column.ranks
    for at in range(0, column.count, WIDE):
        store(ranks, at, where(load(ranks, at) == missing, 0, load(ranks, at) + 1))
    if column.common != NONE:
        column.common = 0 if column.common == missing else column.common + 1
    column.ordering = MISSING_FIRST
    settle(column, size, BEYOND)


@step
def keep_one_cut(column: LoadedColumn, cut: int) -> None:
    """Merge the ranks on each side of a cut, so that a search can find no other."""
    for at in range(0, column.count, WIDE):
        ranks = load(column.ranks, at)
        store(column.ranks, at, where(ranks < BEYOND, minimum(maximum(ranks, cut), cut + 1), ranks))
    column.low, column.high, column.common = cut, cut + 1, cut + (column.common > cut)


@optional
def enter_node(sparse_node: SparseNode, table: RankedTable, sample: Sample, node: Node) -> None:
    """Note the node's rows and, if that is quicker than finding out one by one, its columns."""
    sparse, rows, n_entries = sparse_node.table, sample.rows[node.start :], 0
    sparse_node.stamp += 1
    for i in range(node.size):
        sparse_node.row_places[rows[i]] = sparse_node.stamp << 32 | i
        n_entries += sparse.row_starts[rows[i] + 1] - sparse.row_starts[rows[i]]
    sparse_node.stamped = n_entries < ENTRIES_PER_COLUMN * len(table.columns)
    stamps, stamp, columns = sparse_node.column_stamps, sparse_node.stamp, sparse.columns
    for i in range(node.size if sparse_node.stamped else 0):
        for entry in range(sparse.row_starts[rows[i]], sparse.row_starts[rows[i] + 1]):
            stamps[columns[entry]] = stamp


@inlined
def find_absent(sparse_node: SparseNode, table: RankedTable, indices: Span, count: int) -> int:
    """As bits, those of some columns that the node is known to lack. The others are prefetched."""
    sparse, absent = sparse_node.table, 0
    for lane in range(count if sparse_node.stamped else 0):
        absent |= (sparse_node.column_stamps[indices[lane]] != sparse_node.stamp) << lane
    present = ~absent & low_bits(count)
    while present:
        index, present = indices[lowest_bit(present)], present & (present - 1)
        first = sparse.column_starts[index]
        prefetch(table.columns, index)
        prefetch(sparse.rows, first)
        prefetch(sparse.ranks, first)
    return absent


@optional
def _gather_sparse(
    sparse_node: SparseNode, sample: Sample, node: Node, column: LoadedColumn, index: int
) -> None:
    sparse, size, count = sparse_node.table, node.size, 0
    rows, first = sample.rows[node.start :], sparse.column_starts[index]
    entry_rows, entry_ranks = sparse.rows[first:], sparse.ranks[first:]
    n_entries, ranks, places = sparse.column_starts[index + 1] - first, column.ranks, column.places
    if n_entries <= ENTRIES_PER_SEARCH * size:
        row_places, stamp = sparse_node.row_places, sparse_node.stamp << 32
        for entry in range(n_entries):
            place = row_places[entry_rows[entry]] - stamp  # negative if it is left from an earlier node
            ranks[count], places[count] = entry_ranks[entry], place
            count += place >= 0
    else:
        for place in range(size):
            entry = count_below(entry_rows, n_entries - 1, rows[place])
            ranks[count], places[count] = entry_ranks[entry], place
            count += rows[place] == entry_rows[entry]
    column.count = count
    settle(column, size, BEYOND)


@inlined
def fill_in(column: LoadedColumn, size: int) -> None:
    """Give a sparse column a rank for every row of the node."""
    if column.count == size:
        return
    ranks, end = column.ranks, size
    # From the back, since an entry never moves toward the front.
    for entry in range(column.count - 1, -2, -1):
        place = column.places[entry] if entry >= 0 else -1
        for i in range(place + 1, end):
            ranks[i] = column.common
        if entry >= 0:
            ranks[place], end = ranks[entry], place
    column.count = size
    store(ranks, size, wide(BEYOND))
