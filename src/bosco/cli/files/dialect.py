"""How a text file parts and quotes its cells."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bosco.cli.settings import QUOTES, FileSettings
from bosco.data.text.names import find_names

MARKS = "\t;|,"  # from the rarest inside a cell


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None
    escape: str | None
    is_padded: bool  # spaces stand outside the quotes

    def rows(self, lines: Iterator[str]) -> Iterator[str]:
        """Each row as one string with NUL between its cells, which Polars parts far quicker."""
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        elif self.is_padded:
            after_quote = re.compile(f"(?<={self.quote}) +(?={re.escape(self.separator)}|\r?$)")
            lines = map(partial(after_quote.sub, ""), lines)
        held = list[str]()
        reader = csv.reader(
            iter(lambda: held.pop() if held else next(lines), None),
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.is_padded,
            strict=True,
        )
        separator, needs_reader = self.separator, "" if self.is_padded or self.escape else self.quote or "\0"
        for line in lines:
            if needs_reader in line:
                held.append(line)
                yield "\0".join(next(reader))
            else:  # there is nothing to undo
                yield line.rstrip("\r\n").replace(separator, "\0")


def find_dialect(lines: list[str], settings: FileSettings, expected: Collection[str]) -> Dialect:
    """The one that gives most of the first lines one width. Libraries' sniffers are misled by a title."""
    sample, marks = "".join(lines), settings.separator or MARKS
    starts_cell = rf"(?m)(?:^|[{re.escape(marks)} ])(['\"])"
    quotes = ["'", '"'] if set(re.findall(starts_cell, sample)) == {"'"} else ['"']

    def best(marks: str) -> tuple[int, int, Dialect]:
        choices = [QUOTES[settings.quote]] if settings.quote else quotes
        found = [_try(mark, quote, lines, sample) for mark in marks for quote in choices]
        return max(found, key=lambda one: one[0]) if any(one[0] for one in found) else found[-1]

    n_rows, width, dialect = best(marks)
    has_runs = re.search(r"\S  +\S", sample)
    first = sample.strip().partition("\n")[0].strip("\"'\r")
    is_one_column = len(expected) == 1 and find_names(expected, [first])
    if settings.separator or is_one_column or (n_rows and not (dialect.separator == "\t" and has_runs)):
        return dialect
    # Words and timestamps hold spaces too, so those part cells only where the lines look like a table's.
    n_spaced, n_cells, spaced = best(" ")
    is_table = n_cells > 2 or has_runs or re.search(r"(?m)^-?[\d.]+ [^\s:]+\s*$", lines[-1] if lines else "")
    is_regular = n_spaced >= max(n_rows, sum(not line.isspace() for line in lines) * 3 // 4)
    return spaced if is_table and is_regular and n_cells > width else dialect


def _try(mark: str, quote: str | None, lines: list[str], sample: str) -> tuple[int, int, Dialect]:
    """How many rows have the usual number of cells, and that number. Zeros if most rows have one cell."""
    dialect, bare, edge = Dialect(mark, quote, None, mark == " "), sample, re.escape(mark)
    if quote and quote in sample:
        bare = re.sub(f"{quote}[^{quote}]*{quote}", quote * 2, sample)
        is_padded = bool(mark == " " or re.search(f"{edge} +{quote}|{quote} +[{edge}\r\n]", bare))
        escape = "\\" if re.search(rf"\\{quote}[^{edge}{quote}\r\n]", sample) else None
        dialect = replace(dialect, escape=escape, is_padded=is_padded)
    widths = list[int]()
    with suppress(csv.Error):  # the sample may end inside a cell
        rows = dialect.rows(iter(lines if mark in bare else ()))
        widths.extend(row.count("\0") + 1 for row in rows if row.strip("\0 "))
    wide = Counter(width for width in widths if width > 1)
    n_rows, width = max(((count, width) for width, count in wide.items()), default=(0, 0))
    is_usual = n_rows and 2 * wide.total() > len(widths) - widths.index(width)
    return (n_rows, width, dialect) if is_usual else (0, 0, dialect)
