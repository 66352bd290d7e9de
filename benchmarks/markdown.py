"""Rows as Markdown tables, and the marked sections of a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, mean, stdev

from benchmarks.results import Results, Row
from benchmarks.sides import BOSCO

ABSENT = "-"
Column = Callable[[Row], str]


def figure_column(side: str, figure: str, scale: float = 1) -> Column:
    """The median of a side's turns, to three digits."""

    def cell(row: Row) -> str:
        if (value := row.median(side, figure)) is None:
            return ABSENT
        value *= scale
        return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"

    return cell


def figure_columns(sides: Sequence[str], figure: str, unit: str, scale: float = 1) -> dict[str, Column]:
    return {f"{side} ({unit})": figure_column(side, figure, scale) for side in sides}


def score_column(side: str) -> Column:
    """The mean over the seeds, with their standard deviation where there are several."""

    def cell(row: Row) -> str:
        scores = row.samples(side, "score")
        if not scores:
            return "refuses" if side in row.sides else ABSENT
        return f"{mean(scores):.4f}" + (f" ± {stdev(scores):.4f}" if len(scores) > 1 else "")

    return cell


@dataclass(frozen=True)
class Ratio:
    """A column of the best peer's figure over ours, for figures where less is better."""

    figure: str
    peers: Sequence[str]
    ours: str = BOSCO

    def value(self, row: Row) -> float | None:
        ours = row.median(self.ours, self.figure)
        theirs = [value for peer in self.peers if (value := row.median(peer, self.figure))]
        return min(theirs) / ours if ours and theirs else None

    def __call__(self, row: Row) -> str:
        value = self.value(row)
        return ABSENT if value is None else ratio_text(value)

    def summary(self, rows: Sequence[Row]) -> tuple[str, str]:
        """The geometric mean, and the worst ratio with its row's name."""
        ratios = [(value, row.name) for row in rows if (value := self.value(row))]
        if not ratios:
            return ABSENT, ABSENT
        worst, name = min(ratios)
        return ratio_text(geometric_mean(value for value, _ in ratios)), f"{ratio_text(worst)} ({name})"


def ratio_text(ratio: float) -> str:
    return f"**{ratio:.2f}x**" if ratio < 1 else f"{ratio:.2f}x"


def table(rows: Sequence[Row], columns: dict[str, Column], summarise: bool = True) -> str:
    """Each row's labels and then the columns, with the mean and the worst under each `Ratio`."""
    if not rows:
        return "Not measured."
    labels = list(rows[0].labels)
    lines = [[*labels, *columns], ["---"] * len(labels) + ["---:"] * len(columns)]
    lines += [[*row.labels.values(), *(cell(row) for cell in columns.values())] for row in rows]
    summaries = [cell.summary(rows) if isinstance(cell, Ratio) else ("", "") for cell in columns.values()]
    for title, *cells in zip(["Geometric mean", "Worst"], *summaries, strict=True):
        if summarise and any(cells):
            lines.append([f"*{title}*", *[""] * (len(labels) - 1), *cells])
    return grid(lines)


def grid(lines: Sequence[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def forest_size(results: Results) -> str:
    return "{trees} trees, {threads} threads.".format(**results.settings)


def machine(results: Results) -> str:
    return "Measured on {date}: {system}, {cores} cores ({processor}).".format(**results.machine)


def provenance(results: Results) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in results.machine["versions"].items())
    turns = "Up to {repeats} turns within {budget:g} s.".format(**results.settings)
    return f"{machine(results)} {turns}\n{versions}."


def replace_section(page: str, name: str, text: str) -> str:
    start, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    before, _, rest = page.partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"The page has no place for {name}: add the lines {start} and {end}.")
    return f"{before}{start}\n\n{text}\n\n{end}{after}"
