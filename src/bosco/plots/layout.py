"""Where the cards of a tree go. Each subtree has a band of its own, so nothing can overlap.

*Across* runs from leaf to leaf, and *along* from the root to the leaves, which are lined up.
"""

from dataclasses import dataclass

import numpy as np

from bosco.plots.cards import Card

_GAP, _SIDEWAYS_GAP = 0.7, 0.25  # between neighbours
_LINK, _SIDEWAYS_LINK = 2.4, 1.8  # the bend of an edge
_STEM = 0.6  # from an answer to its box


@dataclass(frozen=True)
class Layout:
    """The centre of each card's box and answer, as cards x (right, down) in ems."""

    cards: list[Card]
    sideways: bool
    boxes: np.ndarray
    answers: np.ndarray
    size: np.ndarray


def lay_out(cards: list[Card], sideways: bool) -> Layout:
    """`cards` has each card before its children."""
    turn = slice(None, None, -1 if sideways else 1)
    box = np.array([card.box[turn] for card in cards])
    answer = np.array([card.answer_size[turn] for card in cards])
    places = {card: place for place, card in enumerate(cards)}
    children = [[places[child] for child in card.children] for card in cards]
    across, breadth = _across(
        np.maximum(box[:, 0], answer[:, 0]) + (_SIDEWAYS_GAP if sideways else _GAP), children
    )
    starts, answers = _along(box[:, 1], answer[:, 1], children, sideways)
    return Layout(
        cards,
        sideways,
        np.c_[across, starts + box[:, 1] / 2][:, turn],
        np.c_[across, answers][:, turn],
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
        centres[card] = min(
            max(wanted, edges[card] + own[card] / 2), edges[card] + bands[card] - own[card] / 2
        )
    return centres, bands[0]


def _along(
    boxes: np.ndarray, answers: np.ndarray, children: list[list[int]], sideways: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Where each box starts, and the centre of each answer."""
    starts, centres, level = np.zeros(len(boxes)), np.zeros(len(boxes)), [0]
    while parents := [card for card in level if children[card]]:
        level = [child for card in parents for child in children[card]]
        if sideways:  # lines of text differ too much in length to line them up
            for card in parents:
                below, first = children[card], starts[card] + boxes[card] + _SIDEWAYS_LINK
                centres[below], starts[below] = first + answers[below] / 2, first + answers[below] + _STEM
        else:
            first = (starts + boxes)[parents].max() + _LINK
            centres[level], starts[level] = first + answers[level] / 2, first + answers[level].max() + _STEM
    ends = [card for card, below in enumerate(children) if not below]
    starts[ends] = starts[ends].max()
    return starts, centres
