"""`plot_tree`: a tree that is always readable. If room is short it says less, turns sideways, then folds."""

from bisect import bisect_left
from dataclasses import replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bosco.explaining.display.captions import Captions
from bosco.explaining.display.outline import Outline, check_count, check_limit
from bosco.explaining.display.wording import LEVELS_SHOWN
from bosco.explaining.node_rows import read_node_rows, read_row
from bosco.plots.canvas import opened_axes
from bosco.plots.cards import CardMaker, CardStyle
from bosco.plots.histograms import histogram
from bosco.plots.layout import TreeLayout, place_cards
from bosco.plots.painting import Painter, legend_rows, legend_size

SMALLEST, USUAL, LARGEST = 7, 10, 13  # points
MOST_UPRIGHT = 16  # terminal cards in a new figure; a tree with more is turned sideways
_MARGIN, _TITLE = 8, 20  # points
_BORDERS = np.array([2 * _MARGIN, 2 * _MARGIN + _TITLE])
_NARROWEST = 30  # ems of a new figure that its legend may take
_MOST_SPREAD = 1.5
_FULL, _BRIEF, _SIDEWAYS = CardStyle(False, False), CardStyle(False, True), CardStyle(True, True)


def plot_tree(
    decision_tree: Any,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = True,
    impurity: bool = False,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = True,
    precision: int = 3,
    ax: Axes | None = None,
    fontsize: float | None = None,
    fill_colors: Any = None,
    row: Any = None,
    X: Any = None,
    y: Any = None,
    max_leaves: int = 64,
    rotate: bool | None = None,
    max_levels: int | None = LEVELS_SHOWN,
    show_missing: bool | None = None,
) -> Axes:
    """Plot a tree.

    Parameters
    ----------
    decision_tree : DecisionTreeClassifier or DecisionTreeRegressor
        A fitted tree. One of a forest's `estimators_` will do.
    max_depth : int or None, default=None
        What lies deeper is folded into a count of leaves. The root's depth is 0. None is no limit.
    feature_names : list of str, dict or None, default=None
        Names for the columns: a list, or a dict from the model's names to new ones.
    class_names : list of str, dict or None, default=None
        Names for the classes: a list, or a dict from the model's labels to new names.
    label : {"all", "root", "none"}, default="all"
        Which boxes name the figures that they show.
    filled : bool, default=True
        Whether to colour each box by its class and purity, or by its value.
    impurity : bool, default=False
        Whether to show each node's impurity.
    node_ids : bool, default=False
        Whether to show each node's number.
    proportion : bool, default=False
        Whether to show shares in place of counts.
    rounded : bool, default=True
        Whether boxes have round corners.
    precision : int, default=3
        The decimals of thresholds. One gets more if it needs them to part the training rows as the tree
        does.
    ax : matplotlib.axes.Axes or None, default=None
        The axes to draw on. None is an empty figure that is open, or else a new one of the right size.
    fontsize : float or None, default=None
        The size of the text, in points. None is 10 on a new figure. On any other it is the largest that
        fits, from 7 to 13.
    fill_colors : list of colors or None, default=None
        The colours of the classes. None is Bosco's palette.
    row : dataframe, dict, Series, array-like or None, default=None
        One row, as `explain` takes it, whose path is highlighted.
    X : {array-like, sparse matrix, dataframe} or None, default=None
        Rows to show at each split, as a histogram with the cut. It needs y, and a tree that is not
        rotated.
    y : array-like or None, default=None
        Their class labels or target values.
    max_leaves : int, default=64
        The most leaves to draw. What lies beyond is folded into a count.
    rotate : bool or None, default=None
        Whether to draw from left to right, with a line for each leaf. None does so only for a large
        tree.
    max_levels : int or None, default=6
        Longer lists of a category's levels are shortened. None lists them all.
    show_missing : bool or None, default=None
        Whether to say which branch takes missing values. None says so only for columns in which a split
        saw some.

    Returns
    -------
    ax : matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import bosco
    >>> from matplotlib.figure import Figure
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> ax = Figure().subplots()
    >>> bosco.plot_tree(tree, feature_names=["hours"], ax=ax) is ax
    True
    """
    outline = Outline(decision_tree, feature_names, class_names, precision, max_levels, show_missing)
    captions = Captions(outline, label, filled, impurity, node_ids, proportion, fill_colors)
    check_count(max_leaves, "max_leaves", 1)
    check_limit(max_depth, "max_depth")
    if fontsize is not None and not fontsize > 0:
        raise ValueError(f"fontsize must be above 0, but it is {fontsize!r}.")
    if (X is None) != (y is None) or (rotate and X is not None):
        raise ValueError("Histograms need both X and y, and a tree that is not rotated.")
    node_rows = None if X is None else read_node_rows(decision_tree, X, y)
    path = set[int]()
    if row is not None:
        (leaf,) = outline.view.leaves(read_row(outline.view.model, row))
        path = {entry.node for entry in outline.path(leaf)}
    maker = CardMaker(captions, max_depth, path, node_rows is not None)
    styles = [_SIDEWAYS] if rotate else [_FULL, _BRIEF] + [_SIDEWAYS] * (rotate is None and X is None)
    _, n_terminals = maker.unfold(max_leaves)
    if ax is None and plt.get_fignums() and not plt.gcf().axes:
        ax = _fill(plt.gcf())
    if (ax := opened_axes(ax)) is None:
        style, points = styles[0 if n_terminals <= MOST_UPRIGHT else -1], fontsize or USUAL
        layout = place_cards(maker.cards(n_terminals, style), style.sideways)
        legend = legend_rows(maker, max(layout.size[0], _NARROWEST))
        room = _with_legend(layout, legend_size(legend))
        ax = _fill(plt.figure(figsize=(room * points + _BORDERS) / 72, layout="none"))
    else:
        space = _measure(ax)
        layout, points = _fit(maker, n_terminals, styles, space, fontsize)
        room, legend = space / points, legend_rows(maker, space[0] / points)
        layout = _spread_out(layout, room - [0, legend_size(legend)[1]])
    spare = (room - layout.size - [0, legend_size(legend)[1]]) / 2
    ax.set(xlim=(-spare[0], room[0] - spare[0]), ylim=(room[1] - spare[1], -spare[1]))
    histograms = {
        card.node: histogram(node_rows, captions, card.node)
        for card in layout.cards
        if node_rows is not None and card.node is not None and card.children
    }
    Painter(ax, maker, points, rounded).paint(layout, histograms, legend)
    return ax


def _with_legend(layout: TreeLayout, legend: np.ndarray) -> np.ndarray:
    return np.array([max(layout.size[0], legend[0]), layout.size[1] + legend[1]])


def _fill(figure: Figure) -> Axes:
    """Axes that take the whole figure, but for a margin and room for a title."""
    whole = figure.get_size_inches() * 72
    ax = figure.add_axes((*(_MARGIN / whole), *np.maximum(1 - _BORDERS / whole, 0.1)))
    ax.set_axis_off()
    return ax


def _measure(ax: Axes) -> np.ndarray:
    """The size in points that the axes will have when they are drawn."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    ax.set_axis_off()
    if figure.get_layout_engine() is not None:
        figure.draw_without_rendering()
    return np.array(ax.get_window_extent().size) * 72 / figure.dpi


def _fit(
    maker: CardMaker, n_terminals: int, styles: list[CardStyle], space: np.ndarray, fontsize: float | None
) -> tuple[TreeLayout, float]:
    """The layout in the first style that fits the most terminal cards, and its font size."""
    sizes = [fontsize] if fontsize else np.arange(LARGEST, SMALLEST - 0.25, -0.5).tolist()
    legends = [legend_size(legend_rows(maker, space[0] / points)) for points in sizes]

    def attempt(max_terminals: int, style: CardStyle) -> tuple[TreeLayout, float | None]:
        layout = place_cards(maker.cards(max_terminals, style), style.sideways)
        fitting = (
            points
            for points, legend in zip(sizes, legends, strict=True)
            if (_with_legend(layout, legend) * points <= space).all()
        )
        return layout, next(fitting, None)

    def most_that_fit(style: CardStyle) -> int:
        counts = range(2, n_terminals)
        return 1 + bisect_left(counts, True, key=lambda count: attempt(count, style)[1] is None)

    for style in styles:
        layout, points = attempt(n_terminals, style)
        if points:
            return layout, points
    counts = [most_that_fit(style) for style in styles]
    layout, points = attempt(max(counts), styles[counts.index(max(counts))])
    return layout, points or sizes[-1]


def _spread_out(layout: TreeLayout, room: np.ndarray) -> TreeLayout:
    """With the cards moved apart, to use some of the room that is left."""
    factors = np.clip(room / layout.size, 1, _MOST_SPREAD)
    return replace(
        layout, boxes=layout.boxes * factors, labels=layout.labels * factors, size=layout.size * factors
    )
