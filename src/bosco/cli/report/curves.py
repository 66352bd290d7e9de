"""`Curve`: a line chart in percentages of its box, so the page can stretch it and keep its text sharp."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Tick = tuple[float, str]  # a position and its label
MOST_POINTS = 300


@dataclass(frozen=True)
class Curve:
    lines: dict[str, str]  # SVG points by legend
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    x_title: str
    y_title: str
    chosen: float | None  # where to draw an upright mark


def draw_curve(
    x: np.ndarray,
    lines: dict[str, np.ndarray],
    titles: tuple[str, str],
    label_y: Callable[[float], str],
    chosen: float | None = None,
) -> Curve:
    """Both axes start at 0. `x` holds whole numbers."""
    highest = max(float(np.nanmax(y)) for y in lines.values())
    x_marks, y_marks = _round_marks(max(float(x.max()), 5)), _round_marks(highest or 1)
    kept = np.unique(np.linspace(0, len(x) - 1, MOST_POINTS).astype(int))

    def points(y: np.ndarray) -> str:
        pairs = zip(100 * x[kept] / x_marks[-1], 100 - 100 * y[kept] / y_marks[-1], strict=True)
        spots = [f"{across:.2f},{down:.2f}" for across, down in pairs if not math.isnan(down)]
        return " ".join(spots * 2 if len(spots) == 1 else spots)  # A line of no length shows as a dot.

    return Curve(
        lines={legend: points(y) for legend, y in lines.items()},
        x_ticks=[(100 * mark / x_marks[-1], f"{mark:,.0f}") for mark in x_marks],
        y_ticks=[(100 - 100 * mark / y_marks[-1], label_y(mark)) for mark in y_marks],
        x_title=titles[0],
        y_title=titles[1],
        chosen=None if chosen is None else 100 * chosen / x_marks[-1],
    )


def _round_marks(highest: float) -> list[float]:
    """From 0 to at least `highest`, in at most five steps of 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(highest / 5))
    step = next(factor * power for factor in (1, 2, 5, 10) if 5 * factor * power >= highest)
    return [step * index for index in range(math.ceil(round(highest / step, 9)) + 1)]
