"""What all the pictures share: their axes, ticks, and the escaping of text."""

import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, date2num, num2date
from matplotlib.ticker import MaxNLocator

from bosco.data import Column
from bosco.data.times import EPOCH, to_microseconds
from bosco.explaining.display.wording import value_words
from bosco.model import Threshold
from bosco.table import printable

MOST_TICKS, MOST_IN_LEGEND = 30, 30
_TIME_UNITS = (86_400e6, 3_600e6, 60e6, 1e6)  # a day, an hour, a minute and a second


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


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def literal(text: Any, most: int = 48) -> str:
    """A user's text, cut to a length, that Matplotlib will not read as mathematics."""
    return shortened(printable(text), most).replace("$", r"\$")


def wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [text]


def levels_of(column: Column) -> tuple[Any, ...]:
    """The labels of an axis at 0, 1, 2 and so on. An axis of numbers or times has none."""
    return (False, True) if column.kind == "boolean" else column.levels


def label_axis(axis: Axis, column: Column) -> None:
    """Tick an axis of encoded values in the user's terms: levels, dates and so on."""
    if column.kind == "number":
        return
    if levels := levels_of(column):
        places = range(0, len(levels), -(-len(levels) // MOST_TICKS))
        axis.set_ticks(places, [literal(levels[place], 20) for place in places])
    else:
        low, high = axis.get_view_interval()
        if column.kind == "duration":
            unit = next((unit for unit in _TIME_UNITS if high - low > 3 * unit), 1)
            ticks = np.multiply(MaxNLocator(5, integer=True).tick_values(low / unit, high / unit), unit)
        else:
            ends = (num2date(date2num(EPOCH) + end / _TIME_UNITS[0], column.time_zone) for end in (low, high))
            days = AutoDateLocator(column.time_zone, minticks=3, maxticks=7).tick_values(*ends)
            ticks = np.array([to_microseconds(day) for day in num2date(days)], float)
        ticks = ticks[(low <= ticks) & (ticks <= high)]
        axis.set_ticks(ticks, [value_words(column, Threshold(tick)) for tick in ticks])
    if axis.axis_name == "x" and sum(len(label.get_text()) + 2 for label in axis.get_ticklabels()) > 50:  # type: ignore[attr-defined]
        axis.set_tick_params(labelrotation=30)
        plt.setp(axis.get_ticklabels(), ha="right", rotation_mode="anchor")


def check_given(source: Any, *data: Any) -> None:
    """A model needs its data. A finished result, which is a table or a tuple, does not."""
    if not isinstance(source, Mapping | tuple) and any(part is None for part in data):
        raise TypeError(f"To draw a {type(source).__name__}, pass its data too.")
