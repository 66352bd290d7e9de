"""One thread's means of growing trees: it runs the kernel, and copies each tree out of its memory."""

from functools import partial
from typing import NamedTuple

import numpy as np

from bosco.engine import state
from bosco.engine.growing.level_order import LEVEL_SUMS, order_levels
from bosco.engine.growing.loop import CAN_SHARE, NEEDS_RANKS, grow, start_tree
from bosco.engine.growing.workspace import Problem, lay_out
from bosco.engine.jit.memory import Span
from bosco.engine.nodes import NODE
from bosco.engine.sorting import spare_size
from bosco.engine.splitting.levels import SUBSET_BINS

TILE_LIMIT = 1500  # pairs of rows, times statistics
PAIR_LIMIT = 64  # rows
SORT_LIMIT, SORTED_CELLS = 2048, 1 << 17  # rows, and rows times columns
MAX_BINS = 2048
FEW_LEAVES = 1000  # the arrays of a smaller tree are not worth storing in narrow types
HISTOGRAM_CELLS = 1 << 18  # with very many classes there are fewer bins
_NEVER = np.zeros(1, bool)


class TreeArrays(NamedTuple):
    """A tree as the kernel leaves it. `state.GrowingTree` and `state.Orders` describe the fields.

    The leaves' rows, weights and impurities may be held as short integers: widen them before arithmetic.
    """

    nodes: Span
    flags: Span
    margins: Span
    leaf_rows: Span
    leaf_weights: Span
    leaf_values: Span
    leaf_starts: Span
    leaf_classes: Span
    leaf_impurity: Span
    subset_starts: Span
    subset_levels: Span
    order_starts: Span
    order_positions: Span
    node_values: Span
    node_impurity: Span


def bin_limit(n_targets: int) -> int:
    return min(MAX_BINS, max(SUBSET_BINS, 1 << (HISTOGRAM_CELLS // n_targets).bit_length() >> 1))


def narrowed(numbers: Span) -> Span:
    """A copy. Most leaves of a full tree have a row or two and no impurity, which takes a byte to say."""
    if len(numbers) > FEW_LEAVES and (highest := numbers.max()) < 1 << 16:
        narrow = numbers.astype(np.min_scalar_type(int(highest)))
        if np.array_equal(narrow, numbers):
            return narrow
    return numbers.copy()


class Grower:
    """Weights come as float64, or as int32 for a classifier that splits no category by its levels."""

    def __init__(
        self, problem: Problem, weight_type: type, stop: Span, has_idle_thread: Span = _NEVER
    ) -> None:
        self.problem = problem
        self._lay_out = partial(lay_out, problem, weight_type, stop, has_idle_thread)
        self.work = self._lay_out(n_subset_levels=problem.table.n_rows)

    def grow(self, weights: Span, seed: int) -> TreeArrays | None:
        """Grow a tree on the rows whose weight is above 0. None if it was stopped."""
        self.start(weights, seed)
        self.go_on()
        if self.work.stop[0]:
            return None
        if self.lacks_room():
            self.work = self._lay_out(self._n_subset_levels())
            return self.grow(weights, seed)
        return self.copy_out()

    def start(self, weights: Span, seed: int) -> None:
        if len(self.work.orders.positions):
            self._order_levels(weights, seed)
        start_tree(self.work, weights, self.problem.labels, self.problem.targets, seed)

    def go_on(self) -> bool:
        """Grow until the end, or until part of the tree can go to an idle thread, and then return True."""
        while (reason := grow(self.work)) == NEEDS_RANKS:
            assert self.problem.ranker is not None
            is_ranked = self.problem.ranker.rank_now(self.work.rank_status == state.WANTED)
            self.work.rank_status[:] = np.where(is_ranked, state.RANKED, state.UNRANKED)
        return reason == CAN_SHARE

    def _n_subset_levels(self) -> int:
        return int(self.work.tree.subset_starts[self.work.tree.counts[state.N_SUBSETS]])

    def lacks_room(self) -> bool:
        """Whether the splits' lists of levels did not all fit."""
        return self._n_subset_levels() > len(self.work.tree.subset_levels)

    def _order_levels(self, weights: Span, seed: int) -> None:
        """With several classes or outputs, each tree orders by its own random blend of them."""
        problem, table, generator = self.problem, self.problem.table, np.random.default_rng(seed)
        outputs = problem.labels if problem.targets is None else problem.targets
        assert outputs is not None
        if len(problem.present_classes) > 2:
            blend = np.zeros(problem.n_classes)
            blend[problem.present_classes] = generator.normal(size=len(problem.present_classes))
            scores = blend.take(outputs).sum(axis=1)
        elif outputs.shape[1] > 1:
            scores = outputs @ generator.normal(size=outputs.shape[1])
        else:
            scores = outputs
        most = int(table.columns["n_levels"].max()) + 1
        scratch = (
            np.empty(table.n_rows + 1, np.int32),
            np.empty(most, LEVEL_SUMS),
            np.empty(most + spare_size(most), np.int64),
        )
        order_levels(self.work.orders, table, weights, scores, int(generator.integers(2**63)), *scratch)

    def copy_out(self) -> TreeArrays:
        out, orders, n_outputs = self.work.tree, self.work.orders, self.problem.settings.n_outputs
        n_nodes, n_leaves, n_subsets = out.counts.tolist()
        classifies = self.problem.targets is None
        n_values = out.leaf_starts[n_leaves] if classifies else n_leaves * n_outputs
        return TreeArrays(
            nodes=out.nodes[:n_nodes].view(np.int64).copy().view(NODE),  # records are copied field by field
            flags=out.flags[:n_nodes].copy(),
            margins=out.margins[:n_nodes].copy(),
            leaf_rows=narrowed(out.leaf_rows[:n_leaves]),
            leaf_weights=narrowed(out.leaf_weights[:n_leaves]),
            leaf_values=out.leaf_values[:n_values].copy(),
            leaf_starts=out.leaf_starts[: (n_leaves + 1) * classifies].copy(),
            leaf_classes=out.leaf_classes[:n_values].copy(),
            leaf_impurity=narrowed(out.leaf_impurity[:n_leaves]),
            subset_starts=out.subset_starts[: n_subsets + 1].copy(),
            subset_levels=out.subset_levels[: out.subset_starts[n_subsets]].copy(),
            order_starts=orders.starts,
            order_positions=orders.positions.copy(),
            node_values=out.node_values[: n_nodes * n_outputs].copy(),
            node_impurity=out.node_impurity[:n_nodes].copy(),
        )
