"""How a text file parts and quotes its cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from bosco.cli.settings import QUOTES, FileSettings
from bosco.data.text.names import find_names

MARKS = "\t;,|"  # the first wins a tie


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None

    def rows(self, lines: Iterator[str]) -> Iterator[str]:
        """Each row as one string with NUL between its cells, which Polars parts far quicker."""
        separator, quote, taken = self.separator, self.quote or "\0", list[str]()
        padded, escaped = (
            re.compile(f"{re.escape(separator)} +{quote}"),
            re.compile(rf"\\{quote}[^{re.escape(separator)}{quote}\r\n]"),
        )
        readers = {key: self._reader(*key) for key in product((False, True), repeat=2)}

        def feed() -> Iterator[str]:
            """A row's first line, and then more for as long as a quote is open."""
            yield taken[0]
            for line in lines:
                taken.append(line)
                yield line

        for line in lines:
            if separator == " ":
                line = line.replace("\t", " ").strip() + "\n"
            elif quote not in line:  # there is nothing to undo
                yield line.rstrip("\r\n").replace(separator, "\0")
                continue
            taken[:] = [line]
            is_padded = separator == " " or (f" {quote}" in line and bool(padded.search(line)))
            reader = readers[is_padded, "\\" in line and bool(escaped.search(line))]
            cells = next(reader(feed()))
            if len(taken) > 1:  # either a cell of several lines, or a stray quote has swallowed rows
                next(reader(taken, strict=True))
            yield "\0".join(cells)

    def _reader(self, is_padded: bool, is_escaped: bool) -> Callable[..., Iterator[list[str]]]:
        escape = "\\" if is_escaped else None
        blank = csv.reader(
            (), delimiter=self.separator, quotechar=self.quote, escapechar=escape, skipinitialspace=is_padded
        )
        return lambda lines, **options: csv.reader(lines, blank.dialect, **options)


def find_dialect(lines: list[str], settings: FileSettings, expected: Collection[str]) -> Dialect:
    """The one that gives most of the first lines one width. Libraries' sniffers are misled by a title."""
    sample, marks = "".join(lines), settings.separator or MARKS
    quoted_cell = rf"(?m)(?:^|[{re.escape(marks)}]) *(['\"])[^\n]*?\1 *(?=[{re.escape(marks)}]|\r?$)"
    quotes = ["'", '"'] if set(re.findall(quoted_cell, sample)) == {"'"} else ['"']

    def best(marks: str) -> tuple[int, int, Dialect]:
        choices = [QUOTES[settings.quote]] if settings.quote else quotes
        found = [_try(mark, quote, lines, sample) for mark in marks for quote in choices]
        return (
            max(found, key=lambda one: one[0])
            if any(one[0] for one in found)
            else (0, 0, Dialect(settings.separator or ",", choices[-1]))
        )

    n_rows, width, dialect = best(marks)
    has_runs = re.search(r"\S  +\S", sample)
    first = sample.strip().partition("\n")[0].strip("\"'\r")
    is_one_column = len(expected) == 1 and find_names(expected, [first])
    if settings.separator or is_one_column or (n_rows and not (dialect.separator == "\t" and has_runs)):
        return dialect
    # Words and timestamps hold spaces too, so those part cells only where the lines look like a table's.
    n_spaced, n_cells, spaced = best(" ")
    is_table = (
        n_cells > 2
        or has_runs
        or re.search(r"(^| )-?[\d.]+( |\s*$)", "".join(lines[-3:]).strip().rpartition("\n")[2])
    )
    is_regular = n_spaced >= max(n_rows, sum(not line.isspace() for line in lines) * 3 // 4)
    return spaced if is_table and is_regular and n_cells > width else dialect


def _try(mark: str, quote: str | None, lines: list[str], sample: str) -> tuple[int, int, Dialect]:
    """How many rows have the usual number of cells, and that number. Zeros if most rows have one cell."""
    dialect, bare = (
        Dialect(mark, quote),
        re.sub(f"{quote}[^{quote}]*{quote}", "", sample) if quote else sample,
    )
    widths = list[int]()
    with suppress(csv.Error):  # the sample may end inside a cell
        rows = dialect.rows(iter(lines if mark in bare else ()))
        widths.extend(row.count("\0") + 1 for row in rows if row.strip("\0 "))
    wide = Counter(width for width in widths if width > 1)
    n_rows, width = max(((count, width) for width, count in wide.items()), default=(0, 0))
    is_usual = n_rows and 2 * wide.total() > len(widths) - widths.index(width)
    return (n_rows, width, dialect) if is_usual else (0, 0, dialect)
