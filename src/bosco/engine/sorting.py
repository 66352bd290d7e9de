"""Sorting inside kernels. An entry is an int64 with its key in the high bits and a payload below."""

from bosco.engine.jit.compiling import step
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import where

INSERTION_LIMIT = 48
DIGIT_BITS = 8
N_DIGITS = 1 << DIGIT_BITS


def spare_size(count: int) -> int:
    """How much spare memory `sort_entries` needs."""
    return count + N_DIGITS


@step
def sort_entries(entries: Span, count: int, payload_bits: int, key_bits: int, spare: Span) -> None:
    """A stable sort by key. Payloads must already be in rising order."""
    if count <= INSERTION_LIMIT:
        for i in range(1, count):
            entry, at = entries[i], i
            while at > 0 and entries[at - 1] > entry:
                entries[at] = entries[at - 1]
                at -= 1
            entries[at] = entry
        return
    starts, moved = spare, spare[N_DIGITS:]
    for shift in range(payload_bits, payload_bits + key_bits, DIGIT_BITS):
        for digit in range(N_DIGITS):
            starts[digit] = 0
        for i in range(count):
            moved[i] = entries[i]
            starts[(entries[i] >> shift) & (N_DIGITS - 1)] += 1
        at = 0
        for digit in range(N_DIGITS):
            starts[digit], at = at, at + starts[digit]
        for i in range(count):
            digit = (moved[i] >> shift) & (N_DIGITS - 1)
            entries[starts[digit]] = moved[i]
            starts[digit] += 1


@step
def count_below(values: Span, count: int, limit: float) -> int:
    """How many of `count` sorted values are below the limit."""
    low = 0
    while count > 0:
        half = count >> 1
        low = where(values[low + half] < limit, low + count - half, low)
        count = half
    return low
