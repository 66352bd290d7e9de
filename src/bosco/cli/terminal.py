"""Results go to standard output, and notices and progress to standard error. Users' text is never markup."""

import json
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_results = Console(soft_wrap=True)
_notices = Console(soft_wrap=True, stderr=True)


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that a terminal shows them and does not obey."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def say(text: str = "", style: str = "") -> None:
    _results.print(Text(printable(text), style))


def heading(text: str) -> None:
    say()
    say(text, "bold")


def say_table(rows: Iterable[Sequence[str]], alignment: str) -> None:
    """`alignment` has "<" or ">" for each column. Nothing is cut short to fit the terminal."""
    table = [[printable(cell).replace("\n", r"\n") for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    lines = []
    for row in table:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [
            cell + gap if side == "<" else gap + cell
            for cell, gap, side in zip(row, gaps, alignment, strict=True)
        ]
        lines.append(("  " + "  ".join(cells)).rstrip())
    say("\n".join(lines))


def notice(text: str, label: str = "Note", colour: str = "yellow") -> None:
    _notices.print(Text.assemble((f"{label}: ", f"bold {colour}"), printable(text)))


def shows_progress() -> bool:
    return _notices.is_terminal and not _notices.is_dumb_terminal


@contextmanager
def progress(title: str, known: bool = True, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """A bar, on a terminal only. It yields a function that takes the share done.

    It shows the time left if that share is `known`, and otherwise the time taken.
    """
    if not (shown and shows_progress()):
        yield lambda share: None
        return
    from tqdm.contrib import DummyTqdmFile, tqdm  # It is slow to load, and a script never needs it.

    layout = "{desc} {bar} {percentage:3.0f}% {remaining}" if known else "{desc} {elapsed}"
    with (
        tqdm(
            desc=title, total=1, bar_format=layout, leave=False, ncols=min(_notices.width, 70), nrows=2
        ) as bar,
        redirect_stderr(DummyTqdmFile(sys.stderr)),  # notices go above the bar
        ThreadPoolExecutor(1) as clock,
    ):
        done = threading.Event()
        clock.submit(_keep_time, bar, done)
        try:
            yield lambda share: bar.update(share - bar.n)
        finally:
            done.set()


def _keep_time(bar: Any, done: threading.Event) -> None:
    while not done.wait(1):
        bar.refresh()


def say_json(content: object) -> None:
    print(json.dumps(content, indent=2, allow_nan=False, default=str))


def is_terminal() -> bool:
    """Whether results go to a terminal."""
    return _results.is_terminal
