"""Between a grown tree and its listing, in which a split is followed by its left side and then its right.

A listing needs no links: a bit for each node says whether it splits. Also here is the dictionary that
replaces values that repeat by small numbers.
"""

from dataclasses import dataclass

from bosco.engine.bits import random_bits
from bosco.engine.compiling import kernel
from bosco.engine.memory import Span, Struct
from bosco.engine.nodes import CONTINUES, EXACT, MISSING_LEFT, SUBSET, leaf_mark, leaf_number
from bosco.engine.vectors import maximum, where

NO_ROOM = -1075  # as a power of two it rounds to 0
# What `link_nodes` finds wrong.
WHOLE, BAD_SHAPE, BAD_ORDER = range(3)


@dataclass
class Listing(Struct):
    """One tree. `turn` is a split's place in the order in which the splits were made."""

    is_split: Span  # by node
    places: Span  # by node: where it lies in the engine's order
    column: Span  # by split, as are the rest
    threshold: Span
    room_exponent: Span
    missing_left: Span
    continues: Span  # whether the right side is a further arm of the same question
    turn: Span


@kernel
def list_nodes(nodes: Span, flags: Span, margins: Span, out: Listing, leaves: Span, waiting: Span) -> None:
    """Also gives the number of each leaf. The arrays by split need one spare entry, so nothing branches."""
    at, n_waiting, n_splits = 0, 1, 0
    waiting[0] = 0
    for k in range(len(nodes)):
        node = nodes[at]
        splits = node.left != at
        out.is_split[k], out.places[k], leaves[k - n_splits] = splits, at, leaf_number(node)
        out.column[n_splits], out.threshold[n_splits] = node.column, node.threshold
        out.room_exponent[n_splits], out.turn[n_splits] = maximum(margins[at], NO_ROOM), node.left >> 1
        out.missing_left[n_splits] = flags[at] & MISSING_LEFT != 0
        out.continues[n_splits] = flags[node.left + splits] & CONTINUES != 0
        waiting[n_waiting] = node.left + 1
        at = where(splits, node.left, waiting[n_waiting - 1])
        n_splits, n_waiting = n_splits + splits, n_waiting + 2 * splits - 1


@kernel
def link_nodes(
    given: Listing,
    has_subsets: Span,
    only_classes: Span,
    nodes: Span,
    flags: Span,
    margins: Span,
    waiting: Span,
) -> int:
    """Build the tree, and fill in `given.places`. `turn` must hold each split's number once, or be empty."""
    at, n_waiting, n_splits, n_subsets = 0, 0, 0, 0
    flags[0] = 0
    for k in range(len(nodes)):
        node, given.places[k] = nodes[at], at
        if not given.is_split[k]:
            number = k - n_splits
            node.threshold, node.column, node.left = leaf_mark(number, only_classes[number]), 0, at
            margins[at] = EXACT
            if n_waiting == 0:
                return WHOLE if k == len(nodes) - 1 else BAD_SHAPE
            n_waiting -= 1
            at = waiting[n_waiting]
            continue
        if n_splits == len(given.column):
            return BAD_SHAPE
        left = 2 * (given.turn[n_splits] if len(given.turn) else n_splits) + 1
        if left <= at:
            return BAD_ORDER
        column, room = given.column[n_splits], given.room_exponent[n_splits]
        is_subset = has_subsets[column] != 0
        node.threshold = where(is_subset, float(n_subsets), given.threshold[n_splits])
        node.column, node.left, margins[at] = column, left, where(room == NO_ROOM, EXACT, room)
        flags[at] |= MISSING_LEFT * (given.missing_left[n_splits] != 0) | SUBSET * is_subset
        flags[left], flags[left + 1] = 0, CONTINUES * (given.continues[n_splits] != 0)
        waiting[n_waiting] = left + 1
        at, n_waiting, n_splits, n_subsets = left, n_waiting + 1, n_splits + 1, n_subsets + is_subset
    return BAD_SHAPE


@kernel
def number_values(values: Span, slots: Span, distinct: Span, codes: Span) -> int:
    """Number the values as they first occur. Returns how many differ, or -1 if `distinct` is too short.

    `slots` is an empty hash table, whose size is a power of two above that of `distinct`.
    """
    count, mask = 0, len(slots) - 1
    for i in range(len(values)):
        value = values[i]
        slot = random_bits(value, 0) & mask
        while slots[slot] and distinct[slots[slot] - 1] != value:
            slot = slot + 1 & mask
        if not slots[slot]:
            if count == len(distinct):
                return -1
            distinct[count], slots[slot] = value, count + 1
            count += 1
        codes[i] = slots[slot] - 1
    return count
