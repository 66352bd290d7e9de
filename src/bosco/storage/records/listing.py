"""Between a grown tree and its listing, in which a split is followed by its left side and then its right.

A listing needs no links: a bit for each node says whether it splits. Also here is the dictionary that
replaces values that repeat by small numbers.
"""

from bosco.engine.jit.bits import random_bits
from bosco.engine.jit.compiling import kernel
from bosco.engine.jit.memory import Span, Struct, prefetch
from bosco.engine.jit.vectors import maximum, where
from bosco.engine.nodes import CONTINUES, EXACT, MISSING_LEFT, SAW_MISSING, SUBSET, leaf_mark, leaf_number

NO_ROOM = -1075  # as a power of two it rounds to 0
# What `place_nodes` finds wrong.
WHOLE, BAD_SHAPE, BAD_ORDER = range(3)
_AHEAD = 12  # values


class Listing(Struct):
    """A model's trees, end to end. Tree t, whose first split is number s, has its first node at 2s + t."""

    is_split: Span  # by node
    column: Span  # by split, as are the rest
    threshold: Span
    room_exponent: Span
    missing_left: Span
    saw_missing: Span
    continues: Span  # whether the right side is a further branch of the same split


@kernel
def list_nodes(
    nodes: Span, flags: Span, margins: Span, out: Listing, tree: int, first: int, notes: Span
) -> None:
    """Write one tree's part of the listing.

    `notes` has four rows as long as `nodes`. They get where each node lies in the engine's order, each leaf's
    number, and each split's turn in the order in which the splits were made. The last is scratch.
    """
    size, is_split = len(nodes), out.is_split[2 * first + tree :]
    places, leaves, turns, waiting = notes, notes[size:], notes[2 * size :], notes[3 * size :]
    at, n_waiting, n_splits = 0, 0, 0
    for k in range(size):  # with no branch, since none could be foreseen
        node = nodes[at]
        splits = node.left != at
        is_split[k], places[k], leaves[k - n_splits], turns[n_splits] = splits, at, leaf_number(node), at
        waiting[n_waiting] = node.left + 1
        at = where(splits, node.left, waiting[maximum(n_waiting - 1, 0)])
        n_splits, n_waiting = n_splits + splits, n_waiting + 2 * splits - 1
    for k in range(n_splits):
        at, to = turns[k], first + k
        node = nodes[at]
        out.column[to], out.threshold[to], turns[k] = node.column, node.threshold, node.left >> 1
        out.room_exponent[to] = maximum(margins[at], NO_ROOM)
        out.missing_left[to] = flags[at] & MISSING_LEFT != 0
        out.saw_missing[to] = flags[at] & SAW_MISSING != 0
        out.continues[to] = flags[node.left + 1] & CONTINUES != 0


@kernel
def place_nodes(is_split: Span, turns: Span, notes: Span) -> int:
    """Check one tree's shape, and find where its nodes lie in the engine's order.

    `turns` holds each split's number once, or is empty if they were made as they are listed. The four rows
    of `notes` get the places of the nodes, of the leaves and of the splits. The last is scratch.
    """
    size = len(is_split)
    places, leaves, splits, waiting = notes, notes[size:], notes[2 * size :], notes[3 * size :]
    at, n_waiting, n_splits, is_in_order = 0, 0, 0, True
    for k in range(size):
        goes_on = is_split[k] != 0
        if n_waiting < 0 or n_splits + goes_on > size >> 1:
            return BAD_SHAPE
        left = 2 * (turns[n_splits] if n_splits < len(turns) else n_splits) + 1
        places[k], leaves[k - n_splits], splits[n_splits], waiting[n_waiting] = at, at, at, left + 1
        is_in_order &= (left > at) | (not goes_on)
        at = where(goes_on, left, waiting[maximum(n_waiting - 1, 0)])
        n_splits, n_waiting = n_splits + goes_on, n_waiting + 2 * goes_on - 1
    if n_waiting != -1:
        return BAD_SHAPE
    return WHOLE if is_in_order else BAD_ORDER


@kernel
def link_nodes(
    given: Listing,
    first: int,
    turns: Span,
    notes: Span,
    has_subsets: Span,
    only_classes: Span,
    nodes: Span,
    flags: Span,
    margins: Span,
) -> None:
    """Build a tree that `place_nodes` found whole."""
    leaves, splits, n_subsets = notes[len(nodes) :], notes[2 * len(nodes) :], 0
    flags[0] = 0
    for k in range(len(nodes) >> 1):
        at, source, left = splits[k], first + k, 2 * (turns[k] if len(turns) else k) + 1
        node, column, room = nodes[at], given.column[source], given.room_exponent[source]
        is_subset = has_subsets[column] != 0
        node.threshold = where(is_subset, float(n_subsets), given.threshold[source])
        node.column, node.left, margins[at] = column, left, where(room == NO_ROOM, EXACT, room)
        flags[at] |= MISSING_LEFT * (given.missing_left[source] != 0) | SUBSET * is_subset
        flags[at] |= SAW_MISSING * (given.saw_missing[source] != 0)
        flags[left], flags[left + 1] = 0, CONTINUES * (given.continues[source] != 0)
        n_subsets += is_subset
    for number in range(len(only_classes)):
        at = leaves[number]
        leaf = nodes[at]
        leaf.threshold, leaf.column, leaf.left = leaf_mark(number, only_classes[number]), 0, at
        margins[at] = EXACT


@kernel
def number_values(values: Span, slots: Span, distinct: Span, codes: Span) -> int:
    """Number the values as they first occur. Returns how many differ, or -1 if `distinct` is too short.

    `slots` is an empty hash table, whose size is a power of two above that of `distinct`.
    """
    count, mask = 0, len(slots) - 1
    for i in range(len(values)):
        if i + 2 * _AHEAD < len(values):  # both tables outgrow the cache
            prefetch(slots, random_bits(values[i + 2 * _AHEAD], 0) & mask)
            prefetch(distinct, maximum(slots[random_bits(values[i + _AHEAD], 0) & mask] - 1, 0))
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


@kernel
def look_up(distinct: Span, planes: Span, values: Span) -> bool:
    """Undo `number_values`, from codes as planes of bytes, the lowest first. False if one is too large."""
    size, n_planes = len(values), len(planes) // len(values)
    for i in range(size):
        code = 0
        for plane in range(n_planes):
            code |= planes[plane * size + i] << 8 * plane
        if code >= len(distinct):
            return False
        values[i] = distinct[code]
    return True
