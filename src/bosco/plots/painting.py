"""Drawing a laid-out tree. The axes count in ems, to the right and down."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import BoxStyle
from matplotlib.path import Path

from bosco.explaining.display.colours import FAINT, GREY, INK
from bosco.plots.canvas import MOST_IN_LEGEND
from bosco.plots.cards import HISTOGRAM, LINE, PAD, Card, CardMaker, text_width
from bosco.plots.histograms import NodeHistogram
from bosco.plots.layout import TreeLayout

_FADED = 0.6  # the opacity of what lies off a highlighted path
_BOLD = 1.6  # points, of a line on that path
_SWATCH, _KEY_LINE = 1.3, 1.5
_BEND = [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4]

Key = tuple[float, str, str | None]  # width, words, and the swatch's colour


def legend_rows(maker: CardMaker, width: float) -> list[list[Key]]:
    """The classes' colours, in rows of at most this width."""
    outcomes = maker.outline.outcomes
    if not outcomes.labels or len(outcomes.labels[0]) > MOST_IN_LEGEND:
        return []
    keys: list[Key] = [
        (_SWATCH + text_width([label]) + 1, label, colour)
        for label, colour in zip(outcomes.labels[0], maker.captions.colours, strict=True)
    ]
    if outcomes.unit != "rows":
        keys.insert(0, (text_width([title := f"By {outcomes.unit}:"]) + 1, title, None))
    rows: list[list[Key]] = [[]]
    for key in keys:
        if rows[-1] and sum(other[0] for other in rows[-1]) + key[0] > width:
            rows.append([])
        rows[-1].append(key)
    return rows


def legend_size(rows: list[list[Key]]) -> np.ndarray:
    width = max((sum(key[0] for key in row) for row in rows), default=0)
    return np.array([width, _KEY_LINE * len(rows) + 0.8 * bool(rows)])


@dataclass
class Painter:
    """Shapes are gathered into a few collections, which draw far faster than a patch for each."""

    ax: Axes
    maker: CardMaker
    points: float  # in an em
    rounded: bool
    _patches: list[tuple[list[tuple[float, float]], Any]] = field(default_factory=list)

    def _opacity(self, card: Card) -> float:
        return _FADED if self.maker.path and card.node not in self.maker.path else 1

    def _write(self, x: float, y: float, lines: list[str], **style: Any) -> None:
        """Lines of text, of which the first has its top at y."""
        style = {"ha": "center", "color": INK, "size": self.points, "parse_math": False, **style}
        for number, line in enumerate(lines):
            self.ax.text(x, y + LINE * number + 0.98, line, va="baseline", **style).set_in_layout(False)

    def _patch(
        self, x: float, y: float, width: float, height: float, colour: str, opacity: float = 1
    ) -> None:
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        self._patches.append((corners, to_rgba(colour, opacity)))

    def _add(self, paths: list[Path], **style: Any) -> None:
        self.ax.add_collection(PathCollection(paths, clip_on=False, **style), autolim=False)

    def paint(
        self, layout: TreeLayout, histograms: dict[int, NodeHistogram], legend: list[list[Key]]
    ) -> None:
        self._edges(layout)
        self._boxes(layout, set(histograms))
        for card, box, label in zip(layout.cards, layout.boxes, layout.labels, strict=True):
            for number, line in enumerate(card.label):
                top = label[1] - card.label_size[1] / 2 + LINE * number
                colour = GREY if line == "or missing" else INK
                self._write(label[0], top, [line], color=colour, alpha=self._opacity(card))
            self._contents(card, box - np.array(card.box) / 2, layout.sideways)
            if card.node in histograms:
                self._histogram(histograms[card.node], card, box[0], box[1] + card.box[1] / 2)
        self._legend(legend, layout.size[0] / 2, layout.size[1] + 1)
        if self._patches:
            corners, colours = zip(*self._patches, strict=True)
            patches = PolyCollection(corners, facecolors=colours, lw=0, clip_on=False)
            self.ax.add_collection(patches, autolim=False)

    def _edges(self, layout: TreeLayout) -> None:
        """An edge curves from its parent to its label, and runs straight from there to the box."""
        onward = np.eye(2)[0 if layout.sideways else 1]
        places = {card: at for at, card in enumerate(layout.cards)}
        edges: dict[str, dict[Path, float]] = {FAINT: {}, INK: {}}  # each edge's width, by colour
        for parent, centre in zip(layout.cards, layout.boxes, strict=True):
            start = centre + onward * parent.box / 2
            for card in parent.children:
                label, reach = layout.labels[places[card]], onward * (np.array(card.label_size) / 2 + 0.1)
                end, box = label - reach, layout.boxes[places[card]] - onward * card.box / 2
                half = onward * (end - start) / 2
                path = Path(
                    [start, start + half, end - half, end, label + reach, box],
                    [*_BEND, Path.MOVETO, Path.LINETO],
                )
                width = 1 if card.node is None else self.maker.captions.edge_width(card.node)
                taken = card.node in self.maker.path
                edges[INK if taken else FAINT][path] = max(width * self.points / 10, _BOLD * taken)
        for colour, widths in edges.items():
            if widths:
                self._add([*widths], facecolors="none", edgecolors=colour, linewidths=[*widths.values()])

    def _boxes(self, layout: TreeLayout, unfilled: set[int]) -> None:
        shape, cards = BoxStyle.Round(pad=0, rounding_size=0.3 * self.rounded + 1e-9), layout.cards
        captions = self.maker.captions
        paths, fills, borders, widths = [], [], [], []
        for card, (x, y) in zip(cards, layout.boxes, strict=True):
            opacity, on_path = self._opacity(card), card.node in self.maker.path
            fill = "white" if card.node is None or card.node in unfilled else captions.fill(card.node)
            paths.append(shape(x - card.box[0] / 2, y - card.box[1] / 2, *card.box, 1))
            fills.append(to_rgba(fill, opacity))
            borders.append(INK if on_path else to_rgba(GREY, opacity))
            widths.append(_BOLD if on_path else 0.6)
        dashes = [(0, (4, 3)) if card.folded else "solid" for card in cards]
        self._add(paths, facecolors=fills, edgecolors=borders, linewidths=widths, linestyles=dashes)

    def _contents(self, card: Card, corner: np.ndarray, sideways: bool) -> None:
        left, top = corner
        (width, height), opacity, bar = card.box, self._opacity(card), self.maker.bar
        if sideways:
            self._write(left + PAD, top, card.heading, ha="left", weight="bold", alpha=opacity)
            self._write(left + width - PAD, top, card.details, ha="right", alpha=opacity)
            bar, bar_top = bar / 2, top + height - bar / 2
        else:
            middle, first = left + width / 2, top + PAD / 3
            self._write(middle, first, card.heading, weight="bold", alpha=opacity)
            self._write(middle, first + LINE * len(card.heading), card.details, alpha=opacity)
            bar_top = top + height - bar - PAD / 2
        if bar and card.node is not None:
            lengths = self.maker.outline.outcomes.shares(card.node) * (width - 2 * PAD)
            starts = left + PAD + lengths.cumsum() - lengths
            for start, length, colour in zip(starts, lengths, self.maker.captions.colours, strict=True):
                if length:
                    self._patch(start, bar_top, length, bar, colour, opacity)

    def _histogram(self, histogram: NodeHistogram, card: Card, middle: float, bottom: float) -> None:
        (width, height), opacity = HISTOGRAM, self._opacity(card)
        left, base = middle - width / 2, bottom - self.maker.bar - PAD - LINE
        self._patch(left, base, width, 0.07, FAINT, opacity)
        for x, y, wide, high, colour in histogram.bars:
            self._patch(left + x * width, base - y * height, wide * width, -high * height, colour, opacity)
        for cut in histogram.cuts:
            self._patch(left + cut * width - 0.07, base - height - 0.2, 0.14, height + 0.4, INK, opacity)
        if text_width([" ".join(histogram.ends)]) < width:
            for x, side, words in zip((left, left + width), ("left", "right"), histogram.ends, strict=False):
                self._write(x, base, [words], ha=side, alpha=0.75 * opacity)

    def _legend(self, rows: list[list[Key]], middle: float, top: float) -> None:
        for number, row in enumerate(rows):
            x, y = middle - sum(key[0] for key in row) / 2 + 0.5, top + number * _KEY_LINE
            for width, words, colour in row:
                if colour:
                    self._patch(x, y + 0.18, 0.9, 0.9, colour)
                self._write(x + _SWATCH * bool(colour), y, [words], ha="left")
                x += width
