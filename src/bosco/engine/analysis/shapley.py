"""Path-dependent Shapley values of one tree, by Gauss-Legendre quadrature.

On the way to a leaf, a row is *alive* in a column if it takes the path's side at all of that column's
splits, and the column's *cover* is the share of the training weight that those splits let
through. The column's factor is `f(t) = t * alive + (1 - t) * cover`, and the leaf gives the column

    value * integral from 0 to 1 of (the product of all factors) * (alive - cover) / f(t).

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
from bosco.engine.predicting.leaves import VALUES, leaf_value
from bosco.engine.predicting.routing import Chunk, PackedForest, PackedTree, going_right, splits_number

BLOCK_ROWS = 64
# `values` and `columns` are sets, with a bit for each number modulo 64.
_NODE_SUMMARY = np.dtype(
    [("weight", "f8"), ("values", "i8"), ("columns", "i8"), ("depth", "i4"), ("n_columns", "i4")]
)
# A node on the path: the side to take next, its column's state above it, and the rows that go right.
_FRAME = np.dtype(
    [("node", "i8"), ("side", "i8"), ("alive", "i8"), ("cover", "f8"), ("right", "i8"), ("has_sums", "i8")]
)


class PathMemory(Struct):
    """One thread's memory for the passes over a tree."""

    summary: Span  # by node
    means: Span  # the tree's mean values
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
    """Add to `credits`, for the values from `first` on, and return the tree's mean values.

    `credits` is blocks of rows x values x columns x BLOCK_ROWS.
    """
    summary, (means, votes) = np.empty(len(tree.nodes), _NODE_SUMMARY), np.zeros((2, forest.n_sums))
    _weigh_nodes(forest, tree, leaf_weights.astype(np.float64, copy=False), summary, means, votes)
    depth, n_path_columns = _measure_paths(tree.nodes, forest.width, summary)
    points, weights = _quadrature(n_path_columns // 2 + n_path_columns % 2 or 1)
    size = (depth + 1) * len(points) * BLOCK_ROWS
    path = PathMemory(
        summary=summary,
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
        offsets=np.zeros(BLOCK_ROWS, np.int32),
        stop=stop,
    )
    _credit_blocks(forest, tree, path, chunk, first, credits)
    return means


@kernel
def _weigh_nodes(
    forest: PackedForest, tree: PackedTree, leaf_weights: Span, summary: Span, means: Span, votes: Span
) -> None:
    """Each node's weight and the values that are not 0 below it, and the tree's mean values."""
    whole = 0.0
    for number in range(len(leaf_weights)):
        whole += leaf_weights[number]
    for at in range(len(summary) - 1, -1, -1):
        node, own = tree.nodes[at], summary[at]
        if node.left != at:
            own.weight = summary[node.left].weight + summary[node.left + 1].weight
            own.values = summary[node.left].values | summary[node.left + 1].values
            continue
        number = leaf_number(node)
        own.weight, own.values = maximum(leaf_weights[number] / whole, 1e-300), 0
        start, end = 0, forest.n_sums
        is_listed = forest.leaf_kind != VALUES and leaf_class(node) == MIXED
        if is_listed:
            start, end = tree.leaf_starts[number], tree.leaf_starts[number + 1]
        elif forest.leaf_kind != VALUES:
            start, end = leaf_class(node), leaf_class(node) + 1
        for entry in range(start, end):
            index = tree.leaf_classes[entry] if is_listed else entry
            means[index] += own.weight * tree.weight * leaf_value(forest, tree, node, index, votes)
            own.values |= 1 << (index & 63)


@kernel
def _measure_paths(nodes: Span, width: int, summary: Span) -> tuple[int, int]:
    """The tree's depth, and no less than the most columns that one path splits on."""
    depth, n_path_columns = 0, 0
    summary[0].depth, summary[0].n_columns, summary[0].columns = 0, 0, 0
    for at in range(len(nodes)):
        node, own = nodes[at], summary[at]
        depth, n_path_columns = maximum(depth, own.depth), maximum(n_path_columns, own.n_columns)
        columns = own.columns | 1 << (node.column & 63)
        n_columns = bit_count(columns) if width <= 64 else minimum(own.depth + 1, width)
        for child in range(node.left, node.left + 2 * (node.left != at)):
            summary[child].depth = own.depth + 1
            summary[child].n_columns = n_columns
            summary[child].columns = columns
    return depth, n_path_columns


@kernel
def _credit_blocks(
    forest: PackedForest, tree: PackedTree, path: PathMemory, chunk: Chunk, first: int, credits: Span
) -> None:
    for start in range(0, chunk.n_rows if len(tree.nodes) > 1 else 0, BLOCK_ROWS):
        count = minimum(BLOCK_ROWS, chunk.n_rows - start)
        for lane in range(count):
            path.offsets[lane] = (start + lane) * chunk.row_step
        for index in range(first, forest.n_sums):
            own = credits[(start * forest.n_sums + index * BLOCK_ROWS) * forest.width :]
            _credit_value(forest, tree, path, chunk, count, index, own)


@step
def _credit_value(
    forest: PackedForest,
    tree: PackedTree,
    path: PathMemory,
    chunk: Chunk,
    count: int,
    index: int,
    credits: Span,
) -> None:
    """One pass, over the nodes that have this value below them: most deep nodes hold few classes."""
    nodes, summary, frames, level = tree.nodes, path.summary, path.frames, 0
    stride = len(path.points) * BLOCK_ROWS
    # Shifting all the values changes no value, and a large offset would cost digits.
    centre = path.means[index] if forest.leaf_kind == VALUES else 0.0
    for at in range(0, stride, WIDE):
        store(path.products, at, wide(1.0))
    _enter(tree, path, frames[0], 0, chunk, count)
    while not path.stop[0]:
        frame = frames[level]
        node = nodes[frame.node]
        if frame.side == 2:
            path.alive[node.column], path.covers[node.column] = frame.alive, frame.cover
            if level == 0:
                return
            level -= 1
            if frame.has_sums:
                _ascend(path, frames[level], nodes[frames[level].node].column, level, count, credits)
            continue
        child, taken = node.left + frame.side, where(frame.side == 1, frame.right, ~frame.right)
        frame.side += 1
        if summary[child].values >> (index & 63) & 1 == 0:
            continue
        share = summary[child].weight / summary[frame.node].weight
        path.alive[node.column], path.covers[node.column] = frame.alive & taken, frame.cover * share
        if nodes[child].left == child:
            value = tree.weight * leaf_value(forest, tree, nodes[child], index, path.votes) - centre
            _descend(path, frame, node.column, level, count, share, value, path.sums)
            _ascend(path, frame, node.column, level, count, credits)
        else:
            _descend(path, frame, node.column, level, count, share, 1.0, path.products)
            level += 1
            _enter(tree, path, frames[level], child, chunk, count)


@inlined
def _enter(tree: PackedTree, path: PathMemory, frame: Element, at: int, chunk: Chunk, count: int) -> None:
    """Find which rows go right at the node."""
    column, right = tree.nodes[at].column, 0
    frame.node, frame.side, frame.has_sums = at, 0, 0
    frame.alive, frame.cover = path.alive[column], path.covers[column]
    cells, threshold = chunk.cells[column * chunk.column_step :], tree.nodes[at].threshold
    for row in range(0, count, WIDE):
        right |= going_right(tree, at, cells, path.offsets[row:], threshold, splits_number(tree, at)) << row
    frame.right = right


@inlined
def _descend(
    path: PathMemory,
    frame: Element,
    column: int,
    level: int,
    count: int,
    share: float,
    scale: float,
    into: Span,
) -> None:
    """Write the products below an edge, times `scale`, one level down in `into`."""
    points, if_kept, if_lost, cover = path.points, path.if_kept, path.if_lost, path.covers[column]
    for k in range(len(points)):
        t = points[k]
        undo = scale / (t + (1 - t) * frame.cover)
        if_kept[k], if_lost[k] = (t + (1 - t) * cover) * undo, (1 - t) * cover * undo
    stride, before, after = len(points) * BLOCK_ROWS, frame.alive, path.alive[column]
    above, below = path.products[level * stride :], into[(level + 1) * stride :]
    for row in range(0, count, WIDE):
        was_alive, is_alive = lanes_of(before >> row), lanes_of(after >> row)
        for k in range(len(points)):
            at = row * len(points) + k * WIDE
            factor = where(is_alive, if_kept[k], where(was_alive, if_lost[k], share * scale))
            store(below, at, load(above, at) * factor)


@inlined
def _ascend(path: PathMemory, frame: Element, column: int, level: int, count: int, credits: Span) -> None:
    """Credit an edge's column from the sums below it, and add those to the sums above it."""
    points, if_kept, if_lost, cover = path.points, path.if_kept, path.if_lost, path.covers[column]
    for k in range(len(points)):
        t, weight = points[k], path.point_weights[k]
        earlier = (1 - frame.cover) / (t + (1 - t) * frame.cover)
        if_kept[k] = weight * ((1 - cover) / (t + (1 - t) * cover) - earlier)
        if_lost[k] = weight * (-1 / (1 - t) - earlier)
    stride, before, after, adds = len(points) * BLOCK_ROWS, frame.alive, path.alive[column], frame.has_sums
    above, below = path.sums[level * stride :], path.sums[(level + 1) * stride :]
    for row in range(0, count, WIDE):
        is_alive, credit = lanes_of(after >> row), wide(0.0)
        for k in range(len(points)):
            at = row * len(points) + k * WIDE
            sums = load(below, at)
            credit += sums * where(is_alive, if_kept[k], if_lost[k])
            store(above, at, load(above, at) + sums if adds else sums)
        place = column * BLOCK_ROWS + row
        store(credits, place, load(credits, place) + where(lanes_of(before >> row), credit, 0.0))
    frame.has_sums = 1
