"""Quantiles of the training targets that share leaves with a row.

Each tree gives its leaf a weight of 1, shared among the leaf's targets. A target is known by its
rank, so nothing is sorted: weights are summed by rank, and two levels of bits say which ranks have any.
"""

import numpy as np

from bosco.engine.jit.bits import lowest_bit
from bosco.engine.jit.compiling import inlined, kernel
from bosco.engine.jit.memory import Span, Struct
from bosco.engine.nodes import leaf_number
from bosco.engine.predicting.routing import Chunk, PackedForest
from bosco.engine.predicting.traversal import Traversal, traverse

UNSEEN = -(2**31)  # in place of a head, for a tree that is not to see a row
_TIE = 2e-7  # of the whole weight: what shares stored as float32 may be off by


class LeafTargets(Struct):
    """The training targets in each leaf of a forest. Most leaves of a fully grown tree have one."""

    targets: Span  # float64: the distinct ones, sorted
    first_leaves: Span  # int64: where each tree starts in `heads`, and their end
    heads: Span  # int32 by leaf: the rank of its only target, or ~n for list number n
    starts: Span  # int64: where each list starts in `ranks` and `shares`, and their end
    ranks: Span  # int32
    shares: Span  # float32: of the leaf's weight


class RankWeights(Struct):
    """One thread's weights by rank. They and their bits are all 0 between rows."""

    weights: Span
    words: Span  # a bit for each rank
    pages: Span  # a bit for each word
    ranks: Span  # those that had a weight, in order,
    totals: Span  # and the weight up to each


def new_rank_weights(n_targets: int) -> RankWeights:
    words, pages = (np.zeros((n_targets >> shift) + 1, np.int64) for shift in (6, 12))
    return RankWeights(np.zeros(n_targets), words, pages, np.empty(n_targets, np.int32), np.empty(n_targets))


@kernel
def find_heads(
    forest: PackedForest, held: LeafTargets, chunk: Chunk, skipped: Span, traversal: Traversal, found: Span
) -> None:
    """Put in `found`, rows x trees, the head of each row's leaf."""
    n_trees, rows, leaves = len(forest.trees), traversal.arrived_rows, traversal.leaves
    for index in range(n_trees):
        tree, heads = forest.trees[index], held.heads[held.first_leaves[index] :]
        for i in range(traverse(tree, chunk, skipped, index, traversal)):
            found[rows[i] * n_trees + index] = heads[leaf_number(tree.nodes[leaves[i]])]


@inlined
def _add(by_rank: RankWeights, rank: int, weight: float) -> None:
    by_rank.weights[rank] += weight
    by_rank.words[rank >> 6] |= 1 << (rank & 63)
    by_rank.pages[rank >> 12] |= 1 << (rank >> 6 & 63)


@inlined
def _empty_in_order(by_rank: RankWeights) -> int:
    """Move the weights into running totals. Returns how many ranks had one."""
    weights, words, pages, count, total = by_rank.weights, by_rank.words, by_rank.pages, 0, 0.0
    for page in range(len(pages)):
        used_words, pages[page] = pages[page], 0
        while used_words:
            word = page << 6 | lowest_bit(used_words)
            used_ranks, words[word], used_words = words[word], 0, used_words & used_words - 1
            while used_ranks:
                rank = word << 6 | lowest_bit(used_ranks)
                total, weights[rank], used_ranks = total + weights[rank], 0.0, used_ranks & used_ranks - 1
                by_rank.ranks[count], by_rank.totals[count] = rank, total
                count += 1
    return count


@kernel
def read_quantiles(
    held: LeafTargets, found: Span, levels: Span, by_rank: RankWeights, stop: Span, out: Span
) -> None:
    """Rows x rising levels: the target at which the weight reaches the level, or midway if between two."""
    n_trees, ranks, shares = len(held.first_leaves) - 1, held.ranks, held.shares
    for row in range(len(found) // n_trees):
        if stop[0]:
            return
        for index in range(n_trees):
            head = found[row * n_trees + index]
            if head >= 0:
                _add(by_rank, head, 1.0)
            elif head != UNSEEN:
                for entry in range(held.starts[~head], held.starts[~head + 1]):
                    _add(by_rank, ranks[entry], shares[entry])
        last, low, high = _empty_in_order(by_rank) - 1, 0, 0
        for k in range(len(levels) if last >= 0 else 0):
            while low < last and by_rank.totals[low] < (levels[k] - _TIE) * by_rank.totals[last]:
                low += 1
            while high < last and by_rank.totals[high] <= (levels[k] + _TIE) * by_rank.totals[last]:
                high += 1
            if levels[k] == 0 or levels[k] == 1:
                low = high = last * int(levels[k])
            below, above = held.targets[by_rank.ranks[low]], held.targets[by_rank.ranks[high]]
            out[row * len(levels) + k] = below + (above - below) / 2
