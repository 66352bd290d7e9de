"""What a fit's trees share, and from that the size of every array in `state`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bosco.engine import state
from bosco.engine.constants import NONE
from bosco.engine.criteria import Criterion
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import NARROW, WIDE
from bosco.engine.nodes import NODE
from bosco.engine.ranking import RankedTable
from bosco.engine.ranking.dense import DenseRanker
from bosco.engine.sorting import spare_size
from bosco.engine.splitting.column_search import RANK_RANGE_ROOM
from bosco.engine.splitting.deviations import fenwick_size, links_size
from bosco.engine.splitting.levels import SUBSET_BINS
from bosco.engine.splitting.presorted import COLUMNS_AT_ONCE


@dataclass(frozen=True)
class Problem:
    """What all the trees of a fit share. Outputs are rows x outputs."""

    table: RankedTable
    criterion: Criterion
    settings: state.Settings
    labels: (
        Span | None
    )  # classes, numbered on from one output to the next; or for medians, the targets' ranks
    targets: Span | None
    n_classes: int
    ordered: Span  # which categories get one order of levels for each tree, in place of subsets
    in_forest: bool
    ranker: DenseRanker | None = None  # if columns are ranked only when they are drawn
    ccp_alpha: float = 0.0  # the price of a leaf, at which each tree is pruned once it has grown

    @property
    def n_cells(self) -> int:
        return self.table.n_rows * len(self.table.columns)

    @cached_property
    def most_levels(self) -> int:
        """Of a category that is split by its levels; 0 if none is."""
        return int(self.table.columns["n_levels"][~self.ordered].max(initial=0))

    @cached_property
    def present_classes(self) -> Span:
        """A class has no rows if they all had weight 0."""
        if self.labels is None or self.targets is not None:
            return np.empty(0, np.intp)
        return np.flatnonzero(np.bincount(self.labels.ravel()))

    @cached_property
    def order_starts(self) -> Span:
        """Where each column's order lies among a tree's positions, or NONE. Missing has a position too."""
        sizes = np.where(self.ordered, self.table.columns["n_levels"] + 1, 0)
        return np.where(self.ordered, sizes.cumsum() - sizes, NONE)


def _ints(size: int) -> Span:
    return np.empty(size, np.int32)


def lay_out(
    problem: Problem, weight_type: type, stop: Span, has_idle_thread: Span, n_subset_levels: int
) -> state.Work:
    """Arrays are sized for the worst case. Pages that are never written are never given memory."""
    table, settings, regresses = problem.table, problem.settings, problem.targets is not None
    n_outputs, n_columns, n_levels = settings.n_outputs, len(table.columns), table.columns["n_levels"]
    rows = table.n_rows + 2 * WIDE  # vectors read and write past a node's last row
    cells = rows * n_outputs
    n_statistics = state.FIRST_TARGET + (2 * n_outputs if regresses else problem.n_classes)
    absolute, sparse = problem.criterion.uses_medians, table.sparse is not None
    # Each part that may be None doubles the kernels to compile. So the general ones always have this one.
    has_levels = weight_type is np.float64 and not sparse
    return state.Work(
        table=table,
        settings=settings,
        sample=state.Sample(
            half=rows,
            rows=np.zeros(2 * rows, np.int32),  # what lies past a node must be rows too
            weights=np.empty(2 * rows, weight_type),
            labels=None if problem.labels is None else _ints(2 * cells),
            targets=np.empty(2 * cells) if regresses else None,
        ),
        node=state.Node(
            totals=np.zeros(n_statistics),
            classes=_ints(n_statistics),
            statistics=_ints(cells),
            amounts=np.empty(cells) if regresses else None,
            centres=np.zeros(n_outputs),
            values=np.zeros(n_outputs),
            rise=np.zeros(n_outputs),
            fall=np.zeros(n_outputs),
        ),
        column=state.LoadedColumn(_ints(rows), _ints(rows * sparse)),
        spare_column=state.LoadedColumn(_ints(rows), _ints(rows * sparse)),
        histogram=_histogram(settings, rows, n_statistics, weight_type),
        best=state.Best(),
        draw=state.ColumnDraw(*np.empty((4, n_columns), np.int32), *np.empty((2, n_columns))),
        stack=np.empty(rows, state.PENDING),
        frontier=np.empty(rows * (settings.max_leaves != NONE), state.PENDING),
        tree=_growing_tree(problem, rows, n_subset_levels if problem.most_levels else 0),
        stop=stop,
        has_idle_thread=has_idle_thread,
        rank_status=np.zeros(n_columns if problem.ranker else 0, np.uint8),
        sparse_node=_sparse_node(table),
        presorted=_presorted(settings.sort_limit, n_columns) if regresses else None,
        orders=state.Orders(problem.order_starts, _ints((n_levels[problem.ordered] + 1).sum())),
        levels=_levels(problem.most_levels + 1) if has_levels else None,
        medians=_medians(rows, cells, len(settings.monotonic_cst) > 0) if absolute else None,
    )


def _histogram(settings: state.Settings, rows: int, n_statistics: int, weight_type: type) -> state.Histogram:
    # Not a power of two, or statistics would fight over cache sets.
    stride = max(settings.max_bins, SUBSET_BINS) + 3 * WIDE
    return state.Histogram(
        stride=stride,
        sums=np.zeros(n_statistics * stride, weight_type),
        left=np.zeros(n_statistics * stride),
        base=np.zeros(n_statistics),
        scores=np.empty(stride),
        bins=_ints(settings.pair_limit + WIDE),
        tile=np.zeros((settings.pair_limit + NARROW) * NARROW, np.int32),
        random_cuts=_ints(2 * NARROW),
        thresholds=np.empty(NARROW),
        class_weights=np.empty(max(settings.pair_limit, settings.sort_limit) + WIDE, weight_type),
        chosen_ranks=_ints(rows),
        chosen_places=_ints(rows),
        every_place=np.arange(rows, dtype=np.int32),
        zeros=np.zeros(rows, np.int32),
        ones=np.ones(rows * (settings.min_leaf_rows > 1), weight_type),
        ranges=np.empty(RANK_RANGE_ROOM, state.RANK_RANGE),
        rank_range_bases=np.empty(RANK_RANGE_ROOM * n_statistics),
    )


def _growing_tree(problem: Problem, rows: int, n_subset_levels: int) -> state.GrowingTree:
    settings, regresses = problem.settings, problem.targets is not None
    cells = rows * settings.n_outputs
    states_nodes = problem.criterion.uses_medians or len(settings.monotonic_cst) > 0
    return state.GrowingTree(
        nodes=np.empty(2 * rows, NODE),
        flags=np.empty(2 * rows, np.uint8),
        margins=np.empty(2 * rows, np.int16),
        leaf_rows=_ints(rows),
        leaf_weights=np.empty(rows),
        leaf_values=np.empty(cells),
        leaf_starts=_ints(1 if regresses else rows),
        leaf_classes=_ints(0 if regresses else cells),
        leaf_impurity=np.empty(rows * regresses),
        subset_starts=np.empty(rows if n_subset_levels else 1, np.int64),
        subset_levels=_ints(n_subset_levels),
        neighbours=_ints(4 * rows),
        node_values=np.empty(2 * cells * states_nodes),
        node_impurity=np.empty(2 * rows * states_nodes),
        counts=np.zeros(3, np.int64),
    )


def _presorted(most_rows: int, n_columns: int) -> state.Presorted:
    # Vectors read past a block, so what lies there must be entries too.
    blocks, waiting = np.zeros((2, most_rows * n_columns + 2 * WIDE), np.int32)
    lists = (
        _ints(n_columns),
        np.zeros(most_rows, np.int32),
        _ints(COLUMNS_AT_ONCE + 1),
        _ints(COLUMNS_AT_ONCE + 1),
    )
    return state.Presorted(
        blocks, waiting, *lists, np.empty(most_rows, np.int64), np.empty(spare_size(most_rows), np.int64)
    )


def _sparse_node(table: RankedTable) -> state.SparseNode | None:
    if table.sparse is None:
        return None
    return state.SparseNode(
        table.sparse, np.zeros(table.n_rows, np.int64), np.zeros(len(table.columns), np.int64)
    )


def _levels(size: int) -> state.Levels:
    return state.Levels(
        index_of=np.full(size, NONE, np.int32),
        codes=_ints(size),
        weights=np.empty(size),
        sums=np.empty(size),
        positions=_ints(size),
        entries=np.empty(size, np.int64),
        spare=np.empty(spare_size(size), np.int64),
    )


def _medians(rows: int, cells: int, is_monotonic: bool) -> state.Medians:
    return state.Medians(
        by_target=_ints(cells),
        target_places=_ints(cells),
        centred=np.empty(cells),
        weights=np.empty(cells),
        entries=np.empty(rows, np.int64),
        spare=np.empty(spare_size(rows), np.int64),
        places=_ints(rows),
        ranks=_ints(rows),
        links=_ints(links_size(rows)),
        fenwick=np.empty(fenwick_size(rows)),
        side_costs=np.zeros(rows),
        costs=np.empty(rows),
        left_weights=np.empty(rows),
        left_medians=np.empty(rows * is_monotonic),
        right_medians=np.empty(rows * is_monotonic),
    )
