"""What pruning asks of a tree's nodes: the alpha at which each is cut, and what each gets wrong.

A branch pays for itself while its gain for each extra leaf is above alpha, the price of a leaf.
From the leaves up, each split starts a *block*: the splits that will be cut at one alpha. Cutting a split
also cuts all below it, so it absorbs the blocks below that have a higher alpha, the highest first.
A subtree's blocks wait in a skew heap, which makes the whole path n log n on any shape of tree.
"""

import numpy as np

from bosco.engine.constants import NONE, TIE
from bosco.engine.criteria import row_loss
from bosco.engine.jit.compiling import inlined, kernel, step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import minimum
from bosco.engine.nodes import CONTINUES

# One for each node. `heap` is the top of its subtree's heap, and `first` and `second` are its children there.
BLOCK = np.dtype([("gain", "f8"), ("splits", "i4"), ("heap", "i4"), ("first", "i4"), ("second", "i4")])
N_MOMENTS = 3  # sums over rows of weight * loss, weight**2 * loss and (weight * loss)**2


@step
def _merge(blocks: Span, alphas: Span, a: int, b: int) -> int:
    """Join two heaps, and return the top."""
    top = last = NONE
    while a != NONE or b != NONE:
        if a == NONE or (b != NONE and alphas[b] > alphas[a]):
            a, b = b, a
        if last == NONE:
            top = a
        else:
            blocks[last].first = a
        if b == NONE:
            break
        last, a = a, blocks[a].second
        blocks[last].second = blocks[last].first
    return top


@kernel
def find_alphas(nodes: Span, flags: Span, gains: Span, blocks: Span, alphas: Span) -> None:
    """The least alpha at which each node no longer splits. A multiway split is cut whole."""
    for at in range(len(nodes) - 1, -1, -1):
        left, own = nodes[at].left, blocks[at]
        own.heap, alphas[at] = NONE, 0.0
        if left == at:
            continue
        own.gain, own.splits = gains[at], 1
        if flags[left + 1] & CONTINUES:
            own.gain, own.splits = own.gain + blocks[left + 1].gain, 1 + blocks[left + 1].splits
        heap = _merge(blocks, alphas, blocks[left].heap, blocks[left + 1].heap)
        if flags[at] & CONTINUES:
            own.heap, alphas[at] = heap, np.inf
            continue
        while heap != NONE and alphas[heap] >= own.gain / own.splits:
            own.gain, own.splits = own.gain + blocks[heap].gain, own.splits + blocks[heap].splits
            heap = _merge(blocks, alphas, blocks[heap].first, blocks[heap].second)
        own.heap, own.first, own.second, alphas[at] = at, heap, NONE, own.gain / own.splits
    for at in range(len(nodes)):
        left = nodes[at].left
        for child in range(left, left + 2 * (left != at)):
            alphas[child] = minimum(alphas[child], alphas[at])


@kernel
def keep_helpful(nodes: Span, flags: Span, losses: Span, splits: Span) -> None:
    """Mark the nodes of the smallest subtree with the least loss that split. `losses` is used up."""
    for at in range(len(nodes) - 1, -1, -1):
        left = nodes[at].left
        below = np.inf if left == at else losses[left] + losses[left + 1]
        splits[at] = flags[at] & CONTINUES != 0 or below < losses[at] * (1 - TIE)
        if splits[at]:
            losses[at] = below
    for at in range(len(nodes)):
        left = nodes[at].left
        for child in range(left, left + 2 * (left != at)):
            splits[child] = splits[child] and splits[at]


@inlined
def _loss(divergence: int, truth: float, predicted: float) -> float:
    return 1.0 * (truth != predicted) if divergence == NONE else row_loss(divergence, truth, predicted)


@kernel
def add_losses(
    divergence: int,
    parents: Span,
    predictions: Span,
    leaves: Span,
    y: Span,
    weights: Span,
    moments: Span,
) -> None:
    """Charge each row to every node on its path, as if that node were its leaf.

    With NONE for the divergence, the loss is 1 for a wrong label.
    """
    n_outputs = len(predictions) // len(parents)
    for row in range(len(leaves)):
        at, weight = leaves[row], weights[row]
        while at != NONE:
            loss = 0.0
            for output in range(n_outputs):
                loss += _loss(
                    divergence,
                    y[row * n_outputs + output],
                    predictions[at * n_outputs + output],
                )
            loss *= weight / n_outputs
            moments[N_MOMENTS * at] += loss
            moments[N_MOMENTS * at + 1] += loss * weight
            moments[N_MOMENTS * at + 2] += loss * loss
            at = parents[at]
