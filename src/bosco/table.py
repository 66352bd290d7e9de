"""The tables that Bosco's functions return, and how text, numbers and counts print."""

import html
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

MOST_ROWS, END_ROWS = 60, 10  # a longer table shows only its two ends
DIGITS = 4
CONFIDENCE = 0.95


def printable(text: object) -> str:
    """Text with its line breaks and terminal codes spelled out."""
    text = str(text)
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def wilson_interval(share: Any, n_rows: Any) -> tuple[Any, Any]:
    """The 95% interval for a share of some rows, or for arrays of those."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    centre = (n_rows * share + z * z / 2) / (n_rows + z * z)
    margin = z * np.sqrt(n_rows * share * (1 - share) + z * z / 4) / (n_rows + z * z)
    return np.where(share == 0, 0, np.maximum(centre - margin, 0)), np.where(share == 1, 1, centre + margin)


def figure(number: float, digits: int = DIGITS, commas: bool = False) -> str:
    """A number to so many significant digits. Whole digits are all kept: 39012, never 3.9e+04."""
    if 10 ** (digits - 1) <= abs(number) < 1e15:
        return f"{number:,.0f}" if commas else f"{number:.0f}"
    return f"{number + 0.0:.{digits}g}"


class Table(dict[str, Any]):
    """Column names mapped to arrays of one length, which `pandas.DataFrame` and `polars.DataFrame` take."""

    def shown_rows(self) -> Sequence[int | None]:
        """The rows to print. None stands for those left out."""
        n_rows = max(map(len, self.values()), default=0)
        if n_rows <= MOST_ROWS:
            return range(n_rows)
        return [*range(END_ROWS), None, *range(n_rows - END_ROWS, n_rows)]

    def cell(self, name: str, row: int) -> str:
        value = self[name][row]
        return figure(float(value)) if isinstance(value, float | np.floating) else printable(value)

    def footnote(self) -> str:
        return f"{max(map(len, self.values())):,} rows" if None in self.shown_rows() else ""

    def _columns(self) -> list[tuple[list[str], bool]]:
        """Each column's heading and cells, and whether they are numbers."""
        rows = self.shown_rows()
        return [
            (
                [printable(name), *("..." if row is None else self.cell(name, row) for row in rows)],
                np.asarray(values[:1]).dtype.kind in "iuf",
            )
            for name, values in self.items()
        ]

    def __repr__(self) -> str:
        padded = []
        for cells, numeric in self._columns():
            width = max(map(len, cells))
            padded.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
        lines = "\n".join("  ".join(cells).rstrip() for cells in zip(*padded, strict=True))
        return "\n\n".join(filter(None, (lines, self.footnote()))) or "An empty table"

    def _repr_html_(self) -> str:
        columns = [
            [
                f'<{tag} style="text-align:{"right" if numeric else "left"}">{html.escape(cell)}</{tag}>'
                for tag, cell in zip(["th"] + ["td"] * (len(cells) - 1), cells, strict=True)
            ]
            for cells, numeric in self._columns()
        ]
        rows = [f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=True)]
        note = self.footnote()
        # These two classes keep a notebook from reading dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table><thead>{"".join(rows[:1])}</thead>'
            f"<tbody>{''.join(rows[1:])}</tbody></table>{note and f'<pre>{html.escape(note)}</pre>'}</div>"
        )
