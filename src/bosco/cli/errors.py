"""`InputError`, and the phrases that its messages share."""

import difflib
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

NAMES_SHOWN = 12
_PARAMETER = re.compile(r"\b(n_estimators|shard_rows|max_leaf_nodes|min_samples_leaf)\b(=?)")


class InputError(Exception):
    """Something that the user can put right. Its message is shown with no traceback."""


def listing(items: Sequence[object]) -> str:
    shown = ", ".join(map(repr, items[:NAMES_SHOWN]))
    return shown if len(items) <= NAMES_SHOWN else f"{shown} and {len(items) - NAMES_SHOWN:,} more"


def option(flag: str, value: str) -> str:
    """An option as it can be pasted into a shell."""
    return f"{flag} {shlex.quote(value)}"


def suggestion(wanted: str, names: Sequence[str], among: Sequence[str] | None = None) -> str:
    """Suggest the closest name, chosen from `among` if that is given. If none is close, list them all."""
    by_folded = {name.casefold(): name for name in (names if among is None else among)}
    close = difflib.get_close_matches(wanted.casefold(), by_folded, n=1)
    return f"Did you mean {by_folded[close[0]]!r}?" if close else f"It has {listing(names)}."


@contextmanager
def in_terms_of_options() -> Iterator[None]:
    """In the library's error messages, replace a parameter's name by the option that sets it."""
    try:
        yield
    except (ValueError, MemoryError) as error:
        text = re.sub(r"^The '(\w+)' parameter of \w+", lambda found: _flag(found[1]), str(error))
        text = _PARAMETER.sub(lambda found: _flag(found[1]) + " " * len(found[2]), text)
        text = text.replace("typed=True", "--typed").replace(
            "allow_training_rows=True", "--allow-training-rows"
        )
        if text == str(error):
            raise
        raise InputError(text) from None


def _flag(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")
