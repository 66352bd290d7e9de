"""The rows of a two-column table as points, marked by their class or coloured by their target."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba_array
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Patch

from bosco.data import Column
from bosco.explaining.display.colours import INK, class_colours
from bosco.plots.canvas import MOST_IN_LEGEND, levels_of, literal

MARKERS = "os^DvP"
MOST_POINTS = 20_000
SHADE = 0.38  # of a region where the model is certain, and of its key in the legend


def _needs_jitter(column: Column, values: np.ndarray, are_piled: bool) -> bool:
    """Whether to jitter a column: always for levels, and for whole numbers if most points coincide."""
    return bool(levels_of(column)) or (are_piled and not (np.abs(np.modf(values)[0]) > 0).any())


def draw_points(
    ax: Axes,
    columns: list[Column],
    points: list[np.ndarray],
    y: np.ndarray | None,
    classes: list[Any],
    scale: ScalarMappable | None,
) -> None:
    random = np.random.default_rng(0)
    rows = random.permutation(len(points[0]))[:MOST_POINTS]
    are_piled = len(np.unique(np.transpose(points)[rows], axis=0)) < len(rows) / 2
    across, up = (
        values[rows] + random.uniform(-0.3, 0.3, len(rows)) * _needs_jitter(column, values, are_piled)
        for column, values in zip(columns, points, strict=True)
    )
    style: dict[str, Any] = {
        "s": np.clip(12_000 / len(rows), 5, 26),
        "edgecolors": "white",
        "linewidths": 0.4 * (len(rows) < 2000 or scale is not None),
        "zorder": 3,
    }
    colours = class_colours(len(classes))
    keys: list[Any] = [Patch(color=colour, alpha=SHADE) for colour in colours]
    if y is None:
        ax.scatter(across, up, color=INK, **style)
    elif scale is not None:
        ax.scatter(across, up, color=scale.to_rgba(y[rows]), **style)
    else:
        markers = [MarkerStyle(MARKERS[label % len(MARKERS)]) for label in range(len(classes))]
        shapes = [marker.get_path().transformed(marker.get_transform()) for marker in markers]
        # All at once and shuffled, or the last class would hide the others.
        drawn = ax.scatter(across, up, color=to_rgba_array(colours)[y[rows]], **style)
        drawn.set_paths([shapes[label] for label in y[rows].tolist()])
        for label, colour in enumerate(colours):
            keys[label] = ax.scatter([], [], color=colour, marker=markers[label], **style)
    if 0 < len(classes) <= MOST_IN_LEGEND:
        ax.legend(
            keys,
            [literal(label, 24) for label in classes],
            markerscale=(36 / style["s"]) ** 0.5,
            handletextpad=0.2,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
            ncols=1 + (len(classes) > 15),
        )
