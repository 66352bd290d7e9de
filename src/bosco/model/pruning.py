"""Cutting a fitted tree back: the alpha at which each split is cut, and the smaller tree that is left."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bosco.engine.analysis import pruning
from bosco.engine.constants import TIE
from bosco.engine.nodes import EXACT, MIXED, SUBSET, leaf_marks
from bosco.model.tree import Tree

ALPHA_TIE = 1e-10  # relative. Gains are differences, so they round more than the impurities do.
_LEAST_IMPURITY = 1e-290


class Subtrees(NamedTuple):
    """The subtrees that are best at some price, from the whole tree to its root."""

    alphas: np.ndarray
    impurities: np.ndarray  # of the leaves, weighted by their shares
    n_leaves: np.ndarray


class CostComplexityPath:
    """For each node, the least alpha at which it no longer splits."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.inner, nodes = tree, np.flatnonzero(~tree.is_leaf()), tree.arrays.nodes
        with np.errstate(over="ignore", invalid="ignore"):
            weights, impurity = tree.weights(), tree.impurity()
        if len(self.inner) and not tree.criterion.classifies and not _LEAST_IMPURITY < impurity[0] < np.inf:
            raise ValueError("y varies too much or too little for a float to hold its impurity. Rescale it.")
        self.masses, left = impurity * (weights / weights[0]), nodes["left"][self.inner]
        own, self.gains, self.alphas = self.masses[self.inner], np.zeros(len(nodes)), np.empty(len(nodes))
        gains = own - self.masses[left] - self.masses[left + 1]
        self.gains[self.inner] = np.where(gains > TIE * own, gains, 0)
        blocks = np.empty(len(nodes), pruning.BLOCK)
        pruning.find_alphas(nodes, tree.arrays.flags, self.gains, blocks, self.alphas)

    @cached_property
    def _cheapest_first(self) -> np.ndarray:
        return self.inner[np.argsort(self.alphas[self.inner])]

    def steps(self, rising_alphas: np.ndarray) -> np.ndarray:
        """For each node, the first of these alphas at which it does not split. Alpha 0 cuts nothing."""
        reach = np.where(rising_alphas > 0, rising_alphas * (1 + ALPHA_TIE), -1)
        steps, order = np.zeros(self.tree.n_nodes, np.intp), self._cheapest_first
        steps[order] = np.searchsorted(reach, self.alphas[order])  # several times as fast on sorted keys
        return steps

    def path(self) -> Subtrees:
        order = self._cheapest_first
        alphas = self.alphas[order]
        ends = np.flatnonzero((np.append(alphas[1:], np.inf) > alphas * (1 + ALPHA_TIE)) & (alphas > 0))
        if len(alphas) and not len(ends):  # no split gains anything, so the least price cuts them all
            alphas[-1], ends = np.finfo(float).tiny, np.array([len(alphas) - 1])
        lost = np.append(0, np.cumsum(self.gains[order])[ends])
        return Subtrees(
            alphas=np.append(0.0, alphas[ends]),
            impurities=self.masses[self.tree.is_leaf()].sum() + lost,
            n_leaves=len(order) + 1 - np.append(0, ends + 1),
        )

    def pruned(self, alpha: float) -> Tree:
        """The smallest subtree with the least impurity + alpha * leaves."""
        if alpha == 0:
            return self.tree
        return cut_back(self.tree, self.alphas > alpha * (1 + ALPHA_TIE))


def pruned_by_losses(tree: Tree, losses: np.ndarray) -> Tree:
    """The smallest subtree with the least loss, given the loss of each node as a leaf."""
    splits = np.empty(tree.n_nodes, bool)
    pruning.keep_helpful(tree.arrays.nodes, tree.arrays.flags, losses.copy(), splits)
    return cut_back(tree, splits)


def cut_back(tree: Tree, splits: np.ndarray) -> Tree:
    """The tree in which only the marked nodes split. The ancestors of a marked node must be marked."""
    old = tree.arrays
    is_kept = np.append(True, splits[tree.parents()[1:]])
    kept, places = np.flatnonzero(is_kept), np.cumsum(is_kept) - 1
    nodes, flags, margins = old.nodes[kept], old.flags[kept], old.margins[kept]
    leaves = np.flatnonzero(~splits[kept])
    sources = kept[leaves]
    nodes["left"] = places[nodes["left"]]
    nodes["left"][leaves], nodes["column"][leaves], flags[leaves], margins[leaves] = leaves, 0, 0, EXACT
    nodes["threshold"][leaves] = leaf_marks(np.full(len(leaves), MIXED))
    subset_starts, subset_levels = _compact_subsets(tree, nodes, flags)
    arrays = old._replace(
        nodes=nodes,
        flags=flags,
        margins=margins,
        leaf_rows=tree.summed(old.leaf_rows)[sources].astype(np.int32),
        leaf_weights=tree.weights()[sources],
        subset_starts=subset_starts,
        subset_levels=subset_levels,
    )
    if len(old.node_values):
        node_values = old.node_values.reshape(tree.n_nodes, -1)[kept].ravel()
        arrays = arrays._replace(node_values=node_values, node_impurity=old.node_impurity[kept])
    # scikit-learn numbers a pruned tree depth first, however it grew.
    return replace(tree, arrays=arrays, best_first=False).with_leaves_from_nodes(tree, sources)


def _compact_subsets(tree: Tree, nodes: np.ndarray, flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Renumber the subsets that `nodes` still use, and return their starts and levels."""
    users, sizes = np.flatnonzero(flags & SUBSET), np.diff(tree.arrays.subset_starts)
    numbers, is_used = nodes["threshold"][users].astype(np.intp), np.zeros(len(sizes), bool)
    is_used[numbers] = True
    nodes["threshold"][users] = np.cumsum(is_used)[numbers] - 1
    return np.append(0, np.cumsum(sizes[is_used])), tree.arrays.subset_levels[np.repeat(is_used, sizes)]
