"""`plot_decision_boundary`: what a model predicts over the plane of its two columns."""

from itertools import product
from typing import Any

import narwhals as nw
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize, to_rgba_array
from sklearn.utils.validation import check_is_fitted

from bosco.data import Column, Schema, read_features
from bosco.data.table import frame_or_array
from bosco.estimators.base import BoscoEstimator, model_of
from bosco.estimators.trees import DecisionTree
from bosco.explaining.display.colours import GREY, INK, class_colours
from bosco.explaining.display.outline import Outline, check_count
from bosco.explaining.node_rows import column_values
from bosco.model import Between, Classification, Condition, Regression
from bosco.plots.canvas import chart, label_axis, levels_of, literal
from bosco.plots.points import MARKERS, SHADE, draw_points

Limits = tuple[float, float]


def plot_decision_boundary(
    model: Any, X: Any, y: Any = None, *, resolution: int = 300, ax: Axes | None = None
) -> Axes:
    """Plot a model's predictions over the plane of its two columns.

    A Bosco tree is drawn as its exact rectangles. Any other estimator is asked on a grid. A class's
    colour is stronger where the model is surer of it.

    Parameters
    ----------
    model : estimator
        Any fitted scikit-learn classifier or regressor with two columns and one output.
    X : {array-like, sparse matrix, dataframe} of shape (n_samples, 2)
        The rows to draw. They also set the limits of the axes.
    y : array-like of shape (n_samples,) or None, default=None
        The class labels or target values that colour the rows.
    resolution : int, default=300
        The number of points on each side of the grid.
    ax : matplotlib.axes.Axes or None, default=None
        The axes to draw on. None is an empty figure that is open, or else a new one.

    Returns
    -------
    ax : matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import bosco
    >>> from matplotlib.figure import Figure
    >>> X = [[i, i % 2] for i in range(20)]
    >>> y = [0] * 10 + [1] * 10
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> ax = bosco.plot_decision_boundary(tree, X, y, ax=Figure().subplots())
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('x0', 'x1')
    """
    check_is_fitted(model)
    check_count(resolution, "resolution", 2)
    if isinstance(model, BoscoEstimator):
        schema = model_of(model).schema
        _check_two(schema.n_columns)
        matrix = schema.encode(X, type(model).__name__)
    else:
        schema, matrix = read_features(X, "auto")
        _check_two(schema.n_columns)
    if getattr(model, "n_outputs_", 1) > 1:
        raise ValueError(f"A boundary shows one output, but this model has {model.n_outputs_}.")
    columns, points = [schema.column(0), schema.column(1)], [column_values(matrix, index) for index in (0, 1)]
    limits = [_limits(column, values) for column, values in zip(columns, points, strict=True)]
    classes = list(getattr(model, "classes_", []))
    targets = None if y is None else _targets_of(y, classes, matrix.shape[0])
    if isinstance(model, DecisionTree):
        rectangles, predictions = _rectangles(model, limits)
    else:
        ticks = [_grid(column, ends, resolution) for column, ends in zip(columns, limits, strict=True)]
        predictions = _grid_predictions(model, X, schema, ticks)
    scale = None if classes else ScalarMappable(Normalize(*_extremes(predictions, targets)), "viridis")
    colours = _class_shades(predictions) if scale is None else scale.to_rgba(predictions[:, 0])
    ax = chart(ax, literal(columns[0].name), literal(columns[1].name), size=(6.8, 4.8))
    if isinstance(model, DecisionTree):
        ax.add_collection(PolyCollection(rectangles, facecolors=colours, edgecolors=GREY, linewidths=0.6))
        if len(classes) > len(MARKERS):
            labels = [classes[best] for best in predictions.argmax(axis=1)]
            _name_regions(ax, np.array(rectangles), labels, limits)
    else:
        image = colours.reshape(len(ticks[1]), len(ticks[0]), 4)
        extent = (*limits[0], *limits[1])
        ax.imshow(image, extent=extent, origin="lower", aspect="auto", interpolation="nearest")
        if classes and not any(map(levels_of, columns)):
            _outline_classes(ax, ticks, predictions)
    draw_points(ax, columns, points, targets, classes, scale)
    ax.set(xlim=limits[0], ylim=limits[1])
    label_axis(ax.xaxis, columns[0])
    label_axis(ax.yaxis, columns[1])
    if (legend := ax.get_legend()) and getattr(y, "name", None):
        legend.set_title(literal(y.name, 24))
    if scale is not None:
        ax.figure.colorbar(scale, ax=ax, label=literal(getattr(y, "name", None) or "Prediction"))
    return ax


def _check_two(n_columns: int) -> None:
    if n_columns != 2:
        raise ValueError(
            f"A boundary needs a model of two columns, not {n_columns}. Fit one on the two to show."
        )


def _targets_of(y: Any, classes: list[Any], n_rows: int) -> np.ndarray:
    """The targets, or each row's position in `classes`. Labels new to the model are added to that list."""
    found, outputs = (Classification if classes else Regression).read(y, n_rows)
    if outputs.shape[1] > 1:
        raise ValueError(f"A boundary shows one output, but y has {outputs.shape[1]}.")
    if not classes:
        return outputs[:, 0]
    classes += [label for label in found.classes[0] if label not in classes]
    return np.array([classes.index(label) for label in found.classes[0]])[outputs[:, 0]]


def _limits(column: Column, values: np.ndarray) -> Limits:
    if levels := levels_of(column):
        return -0.5, len(levels) - 0.5
    if not np.isfinite(values).any():
        raise ValueError(f"Column {column.name!r} has no finite value to draw.")
    low, high = _extremes(values[np.isfinite(values)], None)
    margin = (high - low or abs(low) or 1) / 20
    return low - margin, high + margin


def _extremes(values: np.ndarray, others: np.ndarray | None) -> Limits:
    both = values if others is None else np.append(values, others)
    return float(both.min()), float(both.max())


def _passing_ranges(condition: Condition | None, limits: Limits) -> list[Limits]:
    """The ranges of an axis in which the condition holds."""
    if condition is None:
        return [limits]
    if isinstance(condition, Between) and not levels_of(condition.column):
        low = max(limits[0], condition.above.value if condition.above else -np.inf)
        high = min(limits[1], condition.up_to.value if condition.up_to else np.inf)
        return [(low, high)] if low < high else []
    passing = condition.holds(np.arange(len(levels_of(condition.column)), dtype=np.float64))
    return (np.flatnonzero(np.diff(passing, prepend=False, append=False)) - 0.5).reshape(-1, 2).tolist()


def _rectangles(tree: DecisionTree, limits: list[Limits]) -> tuple[list[list[Limits]], np.ndarray]:
    outline, corners, nodes = Outline(tree), [], []
    for leaf in outline.leaves():
        sides = (_passing_ranges(leaf.path_conditions.get(index), limits[index]) for index in (0, 1))
        for (left, right), (bottom, top) in product(*sides):
            corners.append([(left, bottom), (right, bottom), (right, top), (left, top)])
            nodes.append(leaf.node)
    return corners, outline.view.values_at(nodes)[:, 0]


def _grid(column: Column, limits: Limits, resolution: int) -> np.ndarray:
    """The centres of the cells along one axis."""
    edges = np.linspace(*limits, (len(levels_of(column)) or resolution) + 1)
    return edges[:-1] / 2 + edges[1:] / 2


def _grid_predictions(model: Any, X: Any, schema: Schema, ticks: list[np.ndarray]) -> np.ndarray:
    """Cells x classes of probabilities, or cells x 1 of numbers. Cells run along the first column."""
    if isinstance(model, BoscoEstimator):
        return model_of(model).predict_values(np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, 2))
    decoded = [np.array([schema.column(index).decode(tick) for tick in ticks[index]]) for index in (0, 1)]
    sides, given = [side.ravel() for side in np.meshgrid(*decoded)], frame_or_array(X, "X")
    if isinstance(given, nw.DataFrame):
        by_name = dict(zip(given.columns, sides, strict=True))
        grid = nw.from_dict(by_name, backend=given.implementation).to_native()
    else:
        grid = np.stack(sides, axis=1, dtype=object if schema.n_levels.any() else None)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(grid)
    predicted = np.asarray(model.predict(grid)).reshape(len(sides[0]), -1)
    return (predicted == model.classes_) * 1.0 if hasattr(model, "classes_") else predicted


def _class_shades(shares: np.ndarray) -> np.ndarray:
    """The likeliest class's colour, which fades to nearly white where the next is as likely."""
    second, first = np.sort(np.c_[np.zeros(len(shares)), shares], axis=1)[:, -2:].T
    colours = to_rgba_array(class_colours(shares.shape[1]))[shares.argmax(axis=1)]
    return 1 - (1 - colours) * (0.05 + (SHADE - 0.05) * (first - second))[:, None]


def _name_regions(ax: Axes, rectangles: np.ndarray, labels: list[Any], limits: list[Limits]) -> None:
    """Many colours are hard to tell apart, so each rectangle with room for it names its class."""
    widths, heights = (np.ptp(rectangles, axis=1) / np.ptp(limits, axis=1)).T
    for place in np.flatnonzero(heights > 0.05).tolist():
        words = literal(labels[place], 24)
        if widths[place] > 0.025 * (len(words) + 1):
            x, y = rectangles[place].mean(axis=0)
            ax.text(x, y, words, ha="center", va="center", weight="bold", color=INK, zorder=4)


def _outline_classes(ax: Axes, ticks: list[np.ndarray], shares: np.ndarray) -> None:
    winners = shares.argmax(axis=1).reshape(len(ticks[1]), len(ticks[0]))
    for label in np.unique(winners)[1:]:
        ax.contour(*ticks, winners == label, [0.5], colors=GREY, linewidths=0.6)
