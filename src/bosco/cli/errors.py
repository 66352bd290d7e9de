"""`InputError`, and the phrases that its messages share."""

import difflib
import shlex
from collections.abc import Sequence

NAMES_SHOWN = 12


class InputError(Exception):
    """Something that the user can put right. Its message is shown with no traceback."""


def listing(items: Sequence[object]) -> str:
    shown = ", ".join(map(repr, items[:NAMES_SHOWN]))
    return shown if len(items) <= NAMES_SHOWN else f"{shown} and {len(items) - NAMES_SHOWN:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def option(flag: str, value: str) -> str:
    """An option as it can be pasted into a shell."""
    return f"{flag} {shlex.quote(value)}"


def suggestion(wanted: str, names: Sequence[str], among: Sequence[str] | None = None) -> str:
    """The closest of the names, or of those `among` them that are still free; or else all the names."""
    by_folded = {name.casefold(): name for name in (names if among is None else among)}
    close = difflib.get_close_matches(wanted.casefold(), by_folded, n=1)
    return f"Did you mean {by_folded[close[0]]!r}?" if close else f"It has {listing(names)}."
