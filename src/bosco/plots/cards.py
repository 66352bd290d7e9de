"""The cards of a tree's picture: which nodes are shown, what each says, and how large that is.

Sizes are in ems, the size of the font, so one measurement serves every size of text.
"""

import heapq
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from bosco.explaining.display.captions import Captions
from bosco.explaining.display.outline import OutlineNode
from bosco.model import Between
from bosco.plots.canvas import wrapped
from bosco.table import counted

LINE, PAD, BAR = 1.25, 0.45, 0.4
HISTOGRAM = (10.0, 3.6)  # and a line of text below it
_HINTING = 1.06  # small text on a screen is wider than its outline
_HEADING_LETTERS, _LABEL_LETTERS = 16, 18


class CardStyle(NamedTuple):
    sideways: bool  # the root is on the left, and each card is one line
    brief: bool


@lru_cache(maxsize=4096)
def _width(line: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(line, font, False)[0] * _HINTING


def text_width(lines: list[str], bold: bool = False) -> float:
    font = FontProperties(size=1, weight="bold" if bold else "normal")
    return max((_width(line, font) for line in lines), default=0)


@dataclass(eq=False)
class Card:
    """A box, and the label of the edge that leads to it."""

    node: int | None  # None for the pooled branches of a multiway split
    heading: list[str]
    details: list[str]
    label: list[str]
    folded: bool
    box: tuple[float, float]
    label_size: tuple[float, float]
    children: list["Card"] = field(default_factory=list)


class CardMaker:
    """Makes a tree's cards in any style, within a limit on the terminal ones: leaves and folded subtrees.

    Splits on the highlighted path are unfolded first, then shallow ones, then those with the most rows.
    """

    def __init__(self, captions: Captions, max_depth: int | None, path: set[int], histograms: bool) -> None:
        self.captions, self.outline = captions, captions.outline
        self.max_depth, self.path, self.histograms = max_depth, path, histograms
        self._children = cache(self.outline.children)
        self.bar = BAR * bool(self.outline.outcomes.labels)

    def _rank(self, entry: OutlineNode) -> tuple[bool, int, int, int]:
        return (
            entry.node not in self.path,
            entry.depth,
            -int(self.outline.outcomes.rows[entry.node]),
            entry.node,
        )

    def unfold(self, max_terminals: int) -> tuple[dict[int, list[OutlineNode]], int]:
        """The children to show of each unfolded split, and the number of terminal cards that result."""
        opened, n_terminals, waiting = {}, 1, [(self._rank(self.outline.root), self.outline.root)]
        while waiting and n_terminals < max_terminals:
            _, entry = heapq.heappop(waiting)
            if entry.depth != self.max_depth and (children := self._children(entry)):
                room = max_terminals - n_terminals + 1
                kept = children if len(children) <= room else sorted(children, key=self._rank)[: room - 1]
                opened[entry.node] = [child for child in children if child in kept]
                n_terminals += min(len(children), room) - 1
                for child in kept:
                    heapq.heappush(waiting, (self._rank(child), child))
        return opened, n_terminals

    def cards(self, max_terminals: int, style: CardStyle) -> list[Card]:
        """Each card comes before those below it."""
        opened, _ = self.unfold(max_terminals)
        entries, cards = [self.outline.root], [self._card(self.outline.root, opened, style)]
        pools = []
        for entry, card in zip(entries, cards, strict=True):  # both lists grow on the way
            children = opened.get(entry.node, [])
            card.children = [self._card(child, opened, style) for child in children]
            entries += children
            cards += card.children
            if children and (
                rest := [child.node for child in self._children(entry) if child not in children]
            ):
                pools.append(self._pool(np.array(rest), style))
                card.children.append(pools[-1])
        terminals = [card for card in cards + pools if not card.children]
        if style.sideways:  # one width, so that they line up as a column
            width = max(card.box[0] for card in terminals)
            for card in terminals:
                card.box = width, card.box[1]
        return cards + pools

    def _card(self, entry: OutlineNode, opened: dict[int, list[OutlineNode]], style: CardStyle) -> Card:
        folded = entry.node not in opened and not self.outline.is_leaf(entry.node)
        test, missing = self.outline.wording.edge_label(entry.condition) if entry.condition else ("", "")
        if isinstance(entry.condition, Between) and test.startswith("<= "):
            test = "≤" + test[2:]
        label = [f"{test} {missing}".strip()] if style.sideways else [*wrapped(test, _LABEL_LETTERS), missing]
        lines = self.captions.lines(entry.node, folded, style.brief)
        return self._sized(entry.node, lines, list(filter(None, label)), folded, style)

    def _pool(self, nodes: np.ndarray, style: CardStyle) -> Card:
        n_leaves, n_rows = self.outline.n_leaves[nodes].sum(), self.outline.outcomes.rows[nodes].sum()
        lines = [counted(n_leaves, "leaf", "leaves"), counted(n_rows, "row")]
        return self._sized(None, lines, [f"{len(nodes)} others"], True, style)

    def _sized(
        self, node: int | None, lines: list[str], label: list[str], folded: bool, style: CardStyle
    ) -> Card:
        if style.sideways:
            heading, details = lines[:1], [", ".join(lines[1:])] if lines[1:] else []
            width = text_width(heading, bold=True) + (text_width(details) + PAD if details else 0)
            height = LINE + self.bar / 2 + 0.1
        else:
            heading, details = wrapped(lines[0], _HEADING_LETTERS), lines[1:]
            width = max(text_width(heading, bold=True), text_width(details), 2)
            height = LINE * (len(heading) + len(details)) + PAD + self.bar
        if self.histograms and node is not None and not folded and not self.outline.is_leaf(node):
            width, height = max(width, HISTOGRAM[0]), height + HISTOGRAM[1] + LINE + PAD
        label_size = text_width(label), LINE * len(label)
        return Card(node, heading, details, label, folded, (width + 2 * PAD, height), label_size)
