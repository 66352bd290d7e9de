"""Colours that colour-blind readers can tell apart. A picture always says in words what a colour means."""

import colorsys
from collections.abc import Iterable

# Okabe and Ito's palette, then darker tones.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442",
    "#332288", "#999933", "#882255", "#44aa99", "#777777",
)  # fmt: skip
BLUE, ORANGE, RED = PALETTE[0], PALETTE[1], PALETTE[5]
INK, GREY, FAINT = "#1a1a1a", "#666666", "#b8b8b8"
_GOLDEN = 0.618034  # steps of hue that never repeat


def _code(channels: Iterable[float]) -> str:
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def class_colours(n_classes: int) -> list[str]:
    further = range(n_classes - len(PALETTE))
    return [
        *PALETTE[:n_classes],
        *(_code(colorsys.hls_to_rgb(turn * _GOLDEN % 1, 0.35 + turn % 3 / 7, 0.6)) for turn in further),
    ]


def tint(colour: str, strength: float) -> str:
    """From white at 0 to the colour itself at 1."""
    return _code(1 - float(strength) * (1 - channel / 255) for channel in bytes.fromhex(colour[1:]))
