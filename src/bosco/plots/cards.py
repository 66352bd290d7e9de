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
from bosco.explaining.display.outcomes import counted
from bosco.explaining.display.outline import Stop
from bosco.model import Between
from bosco.plots.canvas import wrapped

LINE, PAD, BAR = 1.25, 0.45, 0.4
HISTOGRAM = (10.0, 3.6)  # and a line of text below it
_HINTING = 1.06  # small text on a screen is wider than its outline
_HEADING_LETTERS, _ANSWER_LETTERS = 16, 18


class Style(NamedTuple):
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
    """A box, and before it the answer that leads there."""

    node: int | None  # None for a multiway question's pooled arms
    heading: list[str]
    details: list[str]
    answer: list[str]
    folded: bool
    box: tuple[float, float]
    answer_size: tuple[float, float]
    children: list["Card"] = field(default_factory=list)


class Deck:
    """Deals the cards for any style and any number of ends. Questions open from the top, large ones first."""

    def __init__(self, captions: Captions, max_depth: int | None, path: set[int], histograms: bool) -> None:
        self.captions, self.outline = captions, captions.outline
        self.max_depth, self.path, self.histograms = max_depth, path, histograms
        self._arms = cache(self.outline.arms)
        self.bar = BAR * bool(self.outline.outcomes.labels)

    def _rank(self, stop: Stop) -> tuple[bool, int, int, int]:
        return stop.node not in self.path, stop.depth, -int(self.outline.outcomes.rows[stop.node]), stop.node

    def unfold(self, most_ends: int) -> tuple[dict[int, list[Stop]], int]:
        """The arms to show of each opened question, and the number of ends that they make."""
        opened, n_ends, waiting = {}, 1, [(self._rank(self.outline.root), self.outline.root)]
        while waiting and n_ends < most_ends:
            _, stop = heapq.heappop(waiting)
            arms, room = [] if stop.depth == self.max_depth else self._arms(stop), most_ends - n_ends + 1
            if arms:
                kept = arms if len(arms) <= room else sorted(arms, key=self._rank)[: room - 1]
                opened[stop.node] = [arm for arm in arms if arm in kept]
                n_ends += min(len(arms), room) - 1
                for arm in kept:
                    heapq.heappush(waiting, (self._rank(arm), arm))
        return opened, n_ends

    def deal(self, most_ends: int, style: Style) -> list[Card]:
        """Each card comes before those below it."""
        opened, _ = self.unfold(most_ends)
        stops, cards = [self.outline.root], [self._card(self.outline.root, opened, style)]
        pools = []
        for stop, card in zip(stops, cards, strict=True):  # both lists grow on the way
            arms = opened.get(stop.node, [])
            card.children = [self._card(arm, opened, style) for arm in arms]
            stops += arms
            cards += card.children
            if arms and (rest := [arm.node for arm in self._arms(stop) if arm not in arms]):
                pools.append(self._pool(np.array(rest), style))
                card.children.append(pools[-1])
        ends = [card for card in cards + pools if not card.children]
        if style.sideways:  # they make a column, like a table's
            width = max(card.box[0] for card in ends)
            for card in ends:
                card.box = width, card.box[1]
        return cards + pools

    def _card(self, stop: Stop, opened: dict[int, list[Stop]], style: Style) -> Card:
        folded = stop.node not in opened and not self.outline.is_leaf(stop.node)
        test, missing = self.outline.wording.answer(stop.arm) if stop.arm else ("", "")
        if isinstance(stop.arm, Between) and test.startswith("<= "):
            test = "≤" + test[2:]
        answer = (
            [f"{test} {missing}".strip()] if style.sideways else [*wrapped(test, _ANSWER_LETTERS), missing]
        )
        lines = self.captions.lines(stop.node, folded, style.brief)
        return self._sized(stop.node, lines, list(filter(None, answer)), folded, style)

    def _pool(self, nodes: np.ndarray, style: Style) -> Card:
        n_leaves, n_rows = self.outline.n_leaves[nodes].sum(), self.outline.outcomes.rows[nodes].sum()
        lines = [counted(n_leaves, "leaf", "leaves"), counted(n_rows, "row")]
        return self._sized(None, lines, [f"{len(nodes)} others"], True, style)

    def _sized(
        self, node: int | None, lines: list[str], answer: list[str], folded: bool, style: Style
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
        answer_size = text_width(answer), LINE * len(answer)
        return Card(node, heading, details, answer, folded, (width + 2 * PAD, height), answer_size)
