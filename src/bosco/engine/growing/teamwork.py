"""Growing one tree on several threads, with the very arrays that one thread would give.

A thread gives an idle one the node at the bottom of its stack, which it would have grown last. So the tree
is a thread's own *piece*, followed by those that it gave away, the latest first.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.growing.grower import Grower, TreeArrays, narrowed
from bosco.engine.growing.loop import clear_tree
from bosco.engine.growing.workspace import Problem
from bosco.engine.jit.bits import bits_of, float_of
from bosco.engine.jit.compiling import kernel, optional
from bosco.engine.jit.memory import Element, Span
from bosco.engine.jit.vectors import where
from bosco.engine.nodes import NODE, SUBSET
from bosco.engine.state import Presorted, Work
from bosco.engine.threads import SIGNAL_SECONDS, parallel_loop

MOST_GIFTS = 40  # for each thread: a tree that sheds a few rows at every split would give them all away


@dataclass
class _Piece:
    node: int = 0  # its root, in the piece that gave it
    gifts: list["_Piece"] = field(default_factory=list)
    arrays: TreeArrays | None = None


class _Team:
    def __init__(self, n_threads: int) -> None:
        self.changed, self.has_idle_thread = threading.Condition(), np.zeros(1, bool)
        self.idle, self.given = list[Grower](), dict[Grower, _Piece]()
        self.n_busy, self.n_gifts_left = 1, MOST_GIFTS * n_threads

    def finish(self, grower: Grower, piece: _Piece) -> None:
        while grower.go_on():
            with self.changed:
                if self.has_idle_thread[0]:
                    taker = self.idle.pop()
                    piece.gifts.append(self.given.setdefault(taker, _Piece(_give(grower.work, taker.work))))
                    self.n_busy, self.n_gifts_left = self.n_busy + 1, self.n_gifts_left - 1
                    self._tell()
        if not (grower.work.stop[0] or grower.lacks_room()):
            piece.arrays = grower.copy_out()
        with self.changed:
            self.n_busy -= 1
            self._tell()

    def wait_for_piece(self, grower: Grower) -> _Piece | None:
        with self.changed:
            self.idle.append(grower)
            self._tell()
            while grower not in self.given and self.n_busy and not grower.work.stop[0]:
                self.changed.wait(SIGNAL_SECONDS)
            return self.given.pop(grower, None)

    def _tell(self) -> None:
        self.has_idle_thread[0] = self.n_gifts_left > 0 and len(self.idle) > 0
        self.changed.notify_all()


def grow_together(problem: Problem, weights: Span, seed: int, n_threads: int) -> TreeArrays | None:
    """None if a piece had too many levels to list, which a lone `Grower` makes room for."""
    team, whole = _Team(n_threads), _Piece()

    def work(jobs: Iterator[int], stop: Span) -> None:
        for job in jobs:
            grower = Grower(problem, weights.dtype.type, stop, team.has_idle_thread)
            if job == 0:
                grower.start(weights, seed)
                team.finish(grower, whole)
            while piece := team.wait_for_piece(grower):
                team.finish(grower, piece)

    parallel_loop(work, range(n_threads), n_threads, brief=False)
    return _join(whole, problem.settings.n_outputs)


@kernel
def _give(giver: Work, taker: Work) -> int:
    """Make the node at the bottom of one stack the root of another. Returns its number."""
    given, root, source, target = giver.stack[giver.stack_bottom], taker.stack[0], giver.sample, taker.sample
    giver.stack_bottom += 1
    giver.tree.nodes[given.node].left = given.node  # a leaf, until `_join`
    taker.stack[0] = given
    root.start, root.node, target.weight = 0, 0, source.weight
    _copy(source.rows, target.rows, given.start, given.size)
    _copy(source.weights, target.weights, given.start, given.size)
    for output in range(giver.settings.n_outputs):
        _copy_output(source.labels, target.labels, 2 * output * source.half, given)
        _copy_output(source.targets, target.targets, 2 * output * source.half, given)
    _copy(giver.draw.columns, taker.draw.columns, 0, len(giver.draw.columns))
    _copy(giver.draw.places, taker.draw.places, 0, len(giver.draw.places))
    _copy(giver.orders.positions, taker.orders.positions, 0, len(giver.orders.positions))
    _copy_block(giver.presorted, taker.presorted, root)
    clear_tree(taker)
    return int(given.node)


@optional
def _copy(source: Span, target: Span, start: int, count: int) -> None:
    for i in range(count):
        target[i] = source[start + i]


@optional
def _copy_output(source: Span, target: Any, first: int, given: Element) -> None:
    _copy(source[first:], target[first:], given.start, given.size)


@optional
def _copy_block(source: Presorted, target: Any, root: Element) -> None:
    if root.block_start != NONE:
        _copy(source.blocks, target.blocks, root.block_start, root.size * source.n_columns)
        _copy(source.positions, target.positions, 0, len(source.positions))
        target.n_columns, root.block_start = source.n_columns, 0


def _join(whole: _Piece, n_outputs: int) -> TreeArrays | None:
    """A piece's root takes the place that was kept for it, and its other nodes come next."""
    parts, roots, firsts, waiting = list[TreeArrays](), list[int](), [0], [(whole, 0)]
    while waiting:
        piece, root = waiting.pop()
        if piece.arrays is None:
            return None
        waiting += [(gift, firsts[-1] + gift.node) for gift in piece.gifts]
        parts.append(piece.arrays)
        roots.append(root)
        firsts.append(firsts[-1] + len(piece.arrays.nodes) - 1)
    n_nodes, n_leaves, n_subsets = firsts[-1] + 1, 0, 0
    nodes, flags = np.empty(n_nodes, NODE), np.zeros(n_nodes, np.uint8)
    for part, root, first in zip(parts, roots, firsts, strict=False):
        _place_nodes(part.nodes, part.flags, root, first, n_leaves, n_subsets, nodes, flags)
        n_leaves, n_subsets = n_leaves + len(part.leaf_rows), n_subsets + len(part.subset_starts) - 1

    def joined(name: str) -> Span:
        return np.concatenate([getattr(part, name) for part in parts])

    def by_node(name: str, width: int = 1) -> Span:
        own = [getattr(part, name).reshape(-1, width) for part in parts]
        values = np.concatenate([own[0][:1], *(rows[1:] for rows in own)])
        if len(values):
            values[roots] = [rows[0] for rows in own]
        return values.ravel()

    def starts(name: str) -> Span:
        own = [getattr(part, name) for part in parts]
        return np.concatenate([own[0][:1], *map(np.diff, own)]).cumsum(dtype=own[0].dtype)

    return parts[0]._replace(
        nodes=nodes,
        flags=flags,
        margins=by_node("margins"),
        node_values=by_node("node_values", n_outputs),
        node_impurity=by_node("node_impurity"),
        leaf_starts=starts("leaf_starts"),
        subset_starts=starts("subset_starts"),
        **{name: narrowed(joined(name)) for name in ("leaf_rows", "leaf_weights", "leaf_impurity")},
        **{name: joined(name) for name in ("leaf_values", "leaf_classes", "subset_levels")},
    )


@kernel
def _place_nodes(
    own: Span, own_flags: Span, root: int, first: int, n_leaves: int, n_subsets: int, nodes: Span, flags: Span
) -> None:
    """Copy a piece's nodes, with its leaves and subsets numbered on from those before it."""
    for at in range(len(own)):
        place, node = first + at if at else root, own[at]
        is_leaf, placed = node.left == at, nodes[place]
        threshold = node.threshold + n_subsets if own_flags[at] & SUBSET else node.threshold
        placed.threshold = float_of(bits_of(threshold) + is_leaf * n_leaves)
        placed.column, placed.left = node.column, where(is_leaf, place, first + node.left)
        flags[place] |= own_flags[at]
