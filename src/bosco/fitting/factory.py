"""Growing a fit's trees on threads, each from its own seed and its own weights for the rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.growing.grower import Grower, TreeArrays
from bosco.engine.growing.teamwork import grow_together
from bosco.engine.growing.workspace import Problem
from bosco.engine.threads import parallel_loop
from bosco.fitting.samplers import Sampler
from bosco.fitting.training import balancing_weights
from bosco.model import Task, Tree
from bosco.model.pruning import CostComplexityPath
from bosco.model.seen import SeenRows

# A tree below both limits grows in moments, whatever its shape, so Ctrl-C can wait for it.
BRIEF_ROWS, BRIEF_CELLS = 2000, 100_000
THREAD_CELLS = 2000  # smaller trees spend longer in Python than in the kernel, so threads only queue
SEED_LIMIT = 2**31 - 1
_LARGEST_SUM = 2**31 - 1


@dataclass(frozen=True)
class TreeFactory:
    """All that is needed to grow any tree of a fit from its seed."""

    problem: Problem
    task: Task
    weights: np.ndarray | None = None  # of the rows, unless the sampler draws by them
    sampler: Sampler | None = None
    balances_draws: bool = False
    seen: SeenRows | None = None

    def grow(
        self, seeds: Sequence[int], n_threads: int, on_tree: Callable[[], object] | None = None
    ) -> list[Tree]:
        trees = dict[int, Tree]()

        def grow_trees(jobs: Iterator[int], stop: np.ndarray) -> None:
            make_tree = self.tree_maker(stop)
            for job in jobs:
                if (tree := make_tree(int(seeds[job]))) is None:
                    return
                trees[job] = tree
                if on_tree:
                    on_tree()

        parallel_loop(grow_trees, range(len(seeds)), *self.threading_plan(n_threads))
        return [trees[job] for job in range(len(seeds))]

    def grow_one(self, seed: int, n_threads: int) -> Tree:
        """A single tree, on all the threads if it is large enough."""
        if n_threads > 1 and self.problem.settings.fork_share < 1:
            weights, unit = self._typed_weights()
            if grown := grow_together(self.problem, weights, seed, n_threads):
                return self._finish(grown, unit)
        return self.grow([seed], n_threads)[0]

    def threading_plan(self, n_threads: int) -> tuple[int, bool]:
        """How many of the threads trees of this size can use, and whether Ctrl-C can wait for a tree."""
        table, cells = self.problem.table, self.problem.n_cells
        is_brief = table.n_rows <= BRIEF_ROWS and cells <= BRIEF_CELLS
        return (n_threads if cells >= THREAD_CELLS else 1), is_brief

    def tree_maker(self, stop: np.ndarray) -> Callable[[int], Tree | None]:
        """One thread's function from a seed to its tree, or to None if it was stopped."""
        weights, unit = self._typed_weights()
        weight_type = weights.dtype.type
        grower = Grower(self.problem, weight_type, stop)

        def make_tree(seed: int) -> Tree | None:
            grown = grower.grow(self._drawn_weights(seed, weights) if self.sampler else weights, seed)
            return None if grown is None else self._finish(grown, unit)

        return make_tree

    def _typed_weights(self) -> tuple[np.ndarray, float]:
        weights, unit = self._fixed_weights()
        return weights if self._counts_in_integers() else weights.astype(np.float64, copy=False), unit

    def _counts_in_integers(self) -> bool:
        """That is quicker and gives the same trees, but for a small tree it is not worth another kernel."""
        problem = self.problem
        if problem.targets is not None or self.balances_draws or problem.most_levels:
            return False
        if self.sampler and self.weights is not None:  # their products could overflow
            return False
        return problem.in_forest or problem.table.sparse is not None or problem.n_cells > BRIEF_CELLS

    def _fixed_weights(self) -> tuple[np.ndarray, float]:
        """Weights in a unit of their own, so that their scale cannot matter: whole numbers if possible."""
        if self.weights is None:
            return np.ones(self.problem.table.n_rows, np.int32), 1.0
        lightest, heaviest = float(self.weights[self.weights > 0].min()), float(self.weights.max())
        for unit in (lightest, 1.0):
            if heaviest / _LARGEST_SUM < unit:
                whole = np.rint(self.weights / unit)
                if (
                    whole.sum() < _LARGEST_SUM
                    and (np.abs(self.weights / unit - whole) <= 1e-15 * whole).all()
                ):
                    return whole.astype(np.int32), unit
        return np.maximum(self.weights / heaviest, 1e-300 * (self.weights > 0)), heaviest

    def _drawn_weights(self, seed: int, weights: np.ndarray) -> np.ndarray:
        assert self.sampler is not None
        counts: np.ndarray = self.sampler.counts(seed).astype(weights.dtype, copy=False)
        if self.weights is not None:
            counts = counts * weights
        if self.balances_draws and self.problem.labels is not None:
            return counts * balancing_weights(self.problem.labels, counts)
        return counts

    def _finish(self, grown: TreeArrays, unit: float) -> Tree:
        settings = self.problem.settings
        if unit != 1:
            grown = grown._replace(leaf_weights=grown.leaf_weights * unit)
        tree = self.task.make_tree(grown, self.problem.criterion, settings.max_leaves != NONE, self.seen)
        if self.task.classes and len(settings.monotonic_cst):  # the kernel leaves the shares unclipped
            tree = tree.with_leaves_from_nodes(tree, tree.leaf_nodes())
        return CostComplexityPath(tree).pruned(self.problem.ccp_alpha) if self.problem.ccp_alpha else tree
