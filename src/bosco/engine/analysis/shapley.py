"""Path-dependent Shapley values of one tree, by Gauss-Legendre quadrature.

On the way to a leaf, a row is *alive* in a column if it takes the path's side at all of that column's
splits, and the column's *cover* is the share of the training weight that those splits let
through. The column's factor is `f(t) = t * alive + (1 - t) * cover`, and the leaf gives the column

    answer * integral from 0 to 1 of (the product of all factors) * (alive - cover) / f(t).

The integrand is a polynomial of a degree below the number of columns on the path, so half as many
points integrate it exactly, with positive weights and at any depth.

One depth-first pass carries the products down and their sums over the leaves up. Each edge credits
its column with the change that it makes to `(alive - cover) / f(t)`. A row differs from another only
in being alive, so an edge's factors are worked out once for 64 rows, which are the bits of a word.
"""

from functools import cache

import numpy as np

from bosco.engine.jit.bits import bit_count
from bosco.engine.jit.compiling import inlined, kernel, step
from bosco.engine.jit.memory import Element, Span, Struct, aligned_empty
from bosco.engine.jit.vectors import WIDE, lanes_of, load, maximum, minimum, store, where, wide
from bosco.engine.nodes import MIXED, leaf_class, leaf_number
from bosco.engine.predicting.leaves import VALUES, PackedForest, leaf_answer
from bosco.engine.predicting.routing import Chunk, PackedTree, find_sides

LANES = 64  # rows
# `answers` and `columns` are sets, with a bit for each number modulo 64.
_FACTS = np.dtype([("weight", "f8"), ("answers", "i8"), ("columns", "i8"), ("depth", "i4"), ("asked", "i4")])
# A node on the path: the side to take next, its column's state above it, and the rows that go right.
_FRAME = np.dtype(
    [("node", "i8"), ("side", "i8"), ("alive", "i8"), ("cover", "f8"), ("right", "i8"), ("has_sums", "i8")]
)


class Trail(Struct):
    """One thread's memory for the passes over a tree."""

    facts: Span  # by node
    means: Span  # the tree's mean answers
    votes: Span
    points: Span
    point_weights: Span
    frames: Span  # by depth
    products: Span  # depth x groups of rows x points x WIDE
    sums: Span  # likewise
    if_kept: Span  # by point: an edge's factor for the rows that stay alive,
    if_lost: Span  # and for those that do not
    alive: Span  # by column
    covers: Span
    offsets: Span  # of the rows in hand
    sides: Span
    stop: Span


@cache
def _quadrature(n_points: int) -> tuple[Span, Span]:
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2


def add_shapley_values(
    forest: PackedForest,
    tree: PackedTree,
    leaf_weights: Span,
    chunk: Chunk,
    first: int,
    credits: Span,
    stop: Span,
) -> Span:
    """Add to `credits`, for the answers from `first` on, and return the tree's mean answers.

    `credits` is blocks of rows x answers x columns x LANES.
    """
    facts, (means, votes) = np.empty(len(tree.nodes), _FACTS), np.zeros((2, forest.n_sums))
    _weigh_nodes(forest, tree, leaf_weights.astype(np.float64, copy=False), facts, means, votes)
    depth, n_asked = _measure_paths(tree.nodes, forest.width, facts)
    points, weights = _quadrature(n_asked // 2 + n_asked % 2 or 1)
    size = (depth + 1) * len(points) * LANES
    trail = Trail(
        facts=facts,
        means=means,
        votes=votes,
        points=points,
        point_weights=weights,
        frames=np.empty(depth + 1, _FRAME),
        products=aligned_empty(size),
        sums=aligned_empty(size),
        if_kept=np.empty(len(points)),
        if_lost=np.empty(len(points)),
        alive=np.full(forest.width, -1, np.int64),
        covers=np.ones(forest.width),
        offsets=np.zeros(LANES, np.int32),
        sides=np.empty(LANES // WIDE, np.int32),
        stop=stop,
    )
    _credit_blocks(forest, tree, trail, chunk, first, credits)
    return means


@kernel
def _weigh_nodes(
    forest: PackedForest, tree: PackedTree, leaf_weights: Span, facts: Span, means: Span, votes: Span
) -> None:
    """Each node's weight and the answers that are not 0 below it, and the tree's mean answers."""
    whole = 0.0
    for number in range(len(leaf_weights)):
        whole += leaf_weights[number]
    for at in range(len(facts) - 1, -1, -1):
        node, own = tree.nodes[at], facts[at]
        if node.left != at:
            own.weight = facts[node.left].weight + facts[node.left + 1].weight
            own.answers = facts[node.left].answers | facts[node.left + 1].answers
            continue
        number = leaf_number(node)
        own.weight, own.answers = maximum(leaf_weights[number] / whole, 1e-300), 0
        start, end = 0, forest.n_sums
        is_listed = forest.gathers != VALUES and leaf_class(node) == MIXED
        if is_listed:
            start, end = tree.leaf_starts[number], tree.leaf_starts[number + 1]
        elif forest.gathers != VALUES:
            start, end = leaf_class(node), leaf_class(node) + 1
        for entry in range(start, end):
            index = tree.leaf_classes[entry] if is_listed else entry
            means[index] += own.weight * leaf_answer(forest, tree, node, index, votes)
            own.answers |= 1 << (index & 63)


@kernel
def _measure_paths(nodes: Span, width: int, facts: Span) -> tuple[int, int]:
    """The tree's depth, and no less than the most columns that one path asks about."""
    depth, n_asked = 0, 0
    facts[0].depth, facts[0].asked, facts[0].columns = 0, 0, 0
    for at in range(len(nodes)):
        node, own = nodes[at], facts[at]
        depth, n_asked = maximum(depth, own.depth), maximum(n_asked, own.asked)
        columns = own.columns | 1 << (node.column & 63)
        asked = bit_count(columns) if width <= 64 else minimum(own.depth + 1, width)
        for child in range(node.left, node.left + 2 * (node.left != at)):
            facts[child].depth, facts[child].asked, facts[child].columns = own.depth + 1, asked, columns
    return depth, n_asked


@kernel
def _credit_blocks(
    forest: PackedForest, tree: PackedTree, trail: Trail, chunk: Chunk, first: int, credits: Span
) -> None:
    for start in range(0, chunk.n_rows if len(tree.nodes) > 1 else 0, LANES):
        count = minimum(LANES, chunk.n_rows - start)
        for lane in range(count):
            trail.offsets[lane] = (start + lane) * chunk.row_step
        for index in range(first, forest.n_sums):
            own = credits[(start * forest.n_sums + index * LANES) * forest.width :]
            _credit_answer(forest, tree, trail, chunk, count, index, own)


@step
def _credit_answer(
    forest: PackedForest, tree: PackedTree, trail: Trail, chunk: Chunk, count: int, index: int, credits: Span
) -> None:
    """One pass, over the nodes that have this answer below them: most deep nodes hold few classes."""
    nodes, facts, frames, level = tree.nodes, trail.facts, trail.frames, 0
    stride = len(trail.points) * LANES
    # Shifting all the answers changes no value, and a large offset would cost digits.
    centre = trail.means[index] if forest.gathers == VALUES else 0.0
    for at in range(0, stride, WIDE):
        store(trail.products, at, wide(1.0))
    _enter(tree, trail, frames[0], 0, chunk, count)
    while not trail.stop[0]:
        frame = frames[level]
        node = nodes[frame.node]
        if frame.side == 2:
            trail.alive[node.column], trail.covers[node.column] = frame.alive, frame.cover
            if level == 0:
                return
            level -= 1
            if frame.has_sums:
                _ascend(trail, frames[level], nodes[frames[level].node].column, level, count, credits)
            continue
        child, taken = node.left + frame.side, where(frame.side == 1, frame.right, ~frame.right)
        frame.side += 1
        if facts[child].answers >> (index & 63) & 1 == 0:
            continue
        share = facts[child].weight / facts[frame.node].weight
        trail.alive[node.column], trail.covers[node.column] = frame.alive & taken, frame.cover * share
        if nodes[child].left == child:
            answer = leaf_answer(forest, tree, nodes[child], index, trail.votes) - centre
            _descend(trail, frame, node.column, level, count, share, answer, trail.sums)
            _ascend(trail, frame, node.column, level, count, credits)
        else:
            _descend(trail, frame, node.column, level, count, share, 1.0, trail.products)
            level += 1
            _enter(tree, trail, frames[level], child, chunk, count)


@inlined
def _enter(tree: PackedTree, trail: Trail, frame: Element, at: int, chunk: Chunk, count: int) -> None:
    """Find which rows go right at the node."""
    column, right = tree.nodes[at].column, 0
    frame.node, frame.side, frame.has_sums = at, 0, 0
    frame.alive, frame.cover = trail.alive[column], trail.covers[column]
    find_sides(tree, at, chunk, trail.offsets, count, trail.sides)
    for row in range(0, count, WIDE):
        right |= trail.sides[row // WIDE] << row
    frame.right = right


@inlined
def _descend(
    trail: Trail, frame: Element, column: int, level: int, count: int, share: float, scale: float, into: Span
) -> None:
    """Write the products below an edge, times `scale`, one level down in `into`."""
    points, if_kept, if_lost, cover = trail.points, trail.if_kept, trail.if_lost, trail.covers[column]
    for k in range(len(points)):
        t = points[k]
        undo = scale / (t + (1 - t) * frame.cover)
        if_kept[k], if_lost[k] = (t + (1 - t) * cover) * undo, (1 - t) * cover * undo
    stride, before, after = len(points) * LANES, frame.alive, trail.alive[column]
    above, below = trail.products[level * stride :], into[(level + 1) * stride :]
    for row in range(0, count, WIDE):
        was_alive, is_alive = lanes_of(before >> row), lanes_of(after >> row)
        for k in range(len(points)):
            at = row * len(points) + k * WIDE
            factor = where(is_alive, if_kept[k], where(was_alive, if_lost[k], share * scale))
            store(below, at, load(above, at) * factor)


@inlined
def _ascend(trail: Trail, frame: Element, column: int, level: int, count: int, credits: Span) -> None:
    """Credit an edge's column from the sums below it, and add those to the sums above it."""
    points, if_kept, if_lost, cover = trail.points, trail.if_kept, trail.if_lost, trail.covers[column]
    for k in range(len(points)):
        t, weight = points[k], trail.point_weights[k]
        earlier = (1 - frame.cover) / (t + (1 - t) * frame.cover)
        if_kept[k] = weight * ((1 - cover) / (t + (1 - t) * cover) - earlier)
        if_lost[k] = weight * (-1 / (1 - t) - earlier)
    stride, before, after, adds = len(points) * LANES, frame.alive, trail.alive[column], frame.has_sums
    above, below = trail.sums[level * stride :], trail.sums[(level + 1) * stride :]
    for row in range(0, count, WIDE):
        is_alive, credit = lanes_of(after >> row), wide(0.0)
        for k in range(len(points)):
            at = row * len(points) + k * WIDE
            sums = load(below, at)
            credit += sums * where(is_alive, if_kept[k], if_lost[k])
            store(above, at, load(above, at) + sums if adds else sums)
        place = column * LANES + row
        store(credits, place, load(credits, place) + where(lanes_of(before >> row), credit, 0.0))
    frame.has_sums = 1
