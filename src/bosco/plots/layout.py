"""Where the cards of a tree go. Each subtree has a band of its own, so nothing can overlap.

*Across* runs from leaf to leaf, and *along* from the root to the leaves, which are lined up.
"""

from dataclasses import dataclass

import numpy as np

from bosco.plots.cards import Card

_GAP, _SIDEWAYS_GAP = 0.7, 0.25  # between neighbours
_LINK, _SIDEWAYS_LINK = 2.4, 1.8  # the bend of an edge
_STEM = 0.6  # from an edge's label to its box


@dataclass(frozen=True)
class TreeLayout:
    """The centre of each card's box and edge label, as cards x (right, down) in ems."""

    cards: list[Card]
    sideways: bool
    boxes: np.ndarray
    labels: np.ndarray
    size: np.ndarray


def place_cards(cards: list[Card], sideways: bool) -> TreeLayout:
    """`cards` has each card before its children."""
    turn = slice(None, None, -1 if sideways else 1)
    box = np.array([card.box[turn] for card in cards])
    label = np.array([card.label_size[turn] for card in cards])
    places = {card: place for place, card in enumerate(cards)}
    children = [[places[child] for child in card.children] for card in cards]
    across, breadth = _across(
        np.maximum(box[:, 0], label[:, 0]) + (_SIDEWAYS_GAP if sideways else _GAP), children
    )
    starts, labels = _along(box[:, 1], label[:, 1], children, sideways)
    return TreeLayout(
        cards,
        sideways,
        np.c_[across, starts + box[:, 1] / 2][:, turn],
        np.c_[across, labels][:, turn],
        np.array([breadth, (starts + box[:, 1]).max()])[turn],
    )


def _across(own: np.ndarray, children: list[list[int]]) -> tuple[np.ndarray, float]:
    """Each card's centre, midway between its outer children where its band allows; and the whole breadth."""
    bands, edges, centres = own.copy(), np.zeros(len(own)), np.zeros(len(own))
    for card in reversed(range(len(own))):
        bands[card] = max(own[card], bands[children[card]].sum())
    for card, below in enumerate(children):
        spare = bands[card] - bands[below].sum()
        edges[below] = edges[card] + spare / 2 + bands[below].cumsum() - bands[below]
    for card, below in reversed(list(enumerate(children))):
        wanted = (centres[below[0]] + centres[below[-1]]) / 2 if below else edges[card]
        lowest, highest = edges[card] + own[card] / 2, edges[card] + bands[card] - own[card] / 2
        centres[card] = min(max(wanted, lowest), highest)
    return centres, bands[0]


def _along(
    boxes: np.ndarray, labels: np.ndarray, children: list[list[int]], sideways: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Where each box starts, and the centre of each edge label."""
    starts, centres, level = np.zeros(len(boxes)), np.zeros(len(boxes)), [0]
    while parents := [card for card in level if children[card]]:
        level = [child for card in parents for child in children[card]]
        if sideways:  # levels are not aligned, as lines of text differ too much in length
            for card in parents:
                below, first = children[card], starts[card] + boxes[card] + _SIDEWAYS_LINK
                centres[below], starts[below] = first + labels[below] / 2, first + labels[below] + _STEM
        else:
            first = (starts + boxes)[parents].max() + _LINK
            centres[level], starts[level] = first + labels[level] / 2, first + labels[level].max() + _STEM
    terminals = [card for card, below in enumerate(children) if not below]
    starts[terminals] = starts[terminals].max()
    return starts, centres
