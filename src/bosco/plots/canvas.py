"""What all the pictures share: which axes they draw on, how those look, and that text stays text."""

import textwrap
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

from bosco.data import Column
from bosco.explaining.wording import value_words
from bosco.model import Threshold
from bosco.table import printable

MOST_TICKS = 30


def opened_axes(ax: Axes | None) -> Axes | None:
    """The given axes, or those of a figure that the user has opened and not drawn on."""
    if ax is None and plt.get_fignums() and not (plt.gcf().axes and plt.gca().has_data()):
        return plt.gca()
    return ax


def chart(ax: Axes | None, x_label: str, y_label: str, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    ax = opened_axes(ax) or plt.subplots(figsize=size, layout="constrained")[1]
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: Any, most: int = 48) -> str:
    """A user's text, cut to a length, that Matplotlib will not read as mathematics."""
    text = printable(text)
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [text]


def label_axis(axis: Axis, column: Column) -> None:
    """Tick an axis of encoded values in the user's terms: levels, dates and so on."""
    if column.kind == "number":
        return
    if column.levels or column.kind == "boolean":
        levels = column.levels or (False, True)
        places = range(0, len(levels), -(-len(levels) // MOST_TICKS))
        axis.set_ticks(places, [literal(levels[place], 20) for place in places])
    else:
        low, high = axis.get_view_interval()
        room = (high - low) / 100
        axis.set_major_locator(MaxNLocator(4))
        axis.set_major_formatter(FuncFormatter(lambda at, _: value_words(column, Threshold(at, room))))
    if axis.axis_name == "x" and sum(len(label.get_text()) + 2 for label in axis.get_ticklabels()) > 55:  # type: ignore[attr-defined]
        axis.set_tick_params(labelrotation=30, labelrotation_mode="xtick")


def given(*data: Any) -> tuple[Any, ...]:
    """The data that goes with a model, which only a finished result can do without."""
    if any(part is None for part in data):
        raise TypeError("To draw a model, pass its data too. Only a result that is already computed needs none.")
    return data
