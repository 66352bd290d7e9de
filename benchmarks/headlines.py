"""The short tables of docs/performance.md: each line sums up one of the full tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.markdown import Ratio, grid, machine
from benchmarks.results import Results, Row
from benchmarks.sides import INTELEX, SKLEARN

BOTH = [SKLEARN, INTELEX]
Choice = Callable[[Row], bool]


@dataclass(frozen=True)
class Line:
    title: str  # may name one of the suite's settings, in braces
    ratio: Ratio
    only: Choice = lambda row: True


def named(start: str) -> Choice:
    return lambda row: row.name.startswith(start)


def fully_grown(row: Row) -> bool:
    return "Task" not in row.labels


# For each marked section of the page, the lines that come from each suite.
# Sides are named as in the stored results, so that a run need not import every suite.
SECTIONS = {
    "headlines": {
        "forests": [
            Line("Fit {trees} trees", Ratio("fit", [SKLEARN])),
            Line("Fit {trees} trees", Ratio("fit", [INTELEX])),
            Line("Predict with {trees} trees", Ratio("predict", BOTH)),
        ],
        "trees": [
            Line("Fit one tree", Ratio("fit", [SKLEARN]), fully_grown),
            Line("Predict with one tree", Ratio("predict", [SKLEARN]), fully_grown),
        ],
    },
    "features": {
        "trees": [Line("Predict with one tree on sparse rows", Ratio("predict", [SKLEARN]), named("sparse"))],
        "shapes": [Line("Fit on extreme shapes", Ratio("fit", BOTH))],
        "options": [
            Line("Fit with each option", Ratio("fit", [SKLEARN]), lambda row: "Option" in row.labels),
            Line("Fit a pandas frame with text", Ratio("fit", [SKLEARN], "bosco pandas")),
        ],
        "others": [
            Line("Fit, beside other kinds of forest", Ratio("fit", ["ydf", "fastforest", "pyfru"])),
            Line("Fit, beside other kinds of forest", Ratio("fit", ["lightgbm"])),
        ],
        "interfaces": [Line("Predict a batch of an array or frame", Ratio("batch", [SKLEARN]))],
        "prediction": [
            Line("Predict a batch", Ratio("batch", [*BOTH, "ydf", "onnxruntime", "tl2cgen"])),
            Line("Predict one row", Ratio("row", ["treelite", "tl2cgen"])),
        ],
        "memory": [Line("Peak memory, on few and many threads", Ratio("peak", [SKLEARN]))],
        "startup": [
            Line("The first process", Ratio("process", [SKLEARN]), named("The first")),
            Line("A later process", Ratio("process", [SKLEARN]), named("A later")),
        ],
        "pruning": [
            Line("Choose alpha (the peer's time is estimated)", Ratio("seconds", [SKLEARN], '"1se"'))
        ],
        "showing": [Line("`plot_tree`", Ratio("time", [SKLEARN]), named("`plot_tree`"))],
        "explanations": [
            Line("SHAP values (the peer has one thread)", Ratio("shap", ["shap"])),
            Line("`oob_importance`, beside `permutation_importance`", Ratio("importance", [SKLEARN])),
        ],
        "quantiles": [Line("Predict quantiles", Ratio("predict", ["quantile-forest"]))],
        "storage": [
            Line("Size of a model file", Ratio("bytes", [SKLEARN])),
            Line("Save it", Ratio("save", [SKLEARN])),
            Line("Load it", Ratio("load", [SKLEARN])),
        ],
        "command_line": [Line("`bosco fit`, beside a script", Ratio("fit", [SKLEARN]))],
    },
}


def report(suites: Mapping[str, Sequence[Line]], stored: Mapping[str, Results]) -> str:
    """One table, and under it each machine that its figures came from."""
    cells, machines = [], set()
    for name, lines in suites.items():
        if (results := stored.get(name)) is None:
            continue
        machines.add(f"{machine(results)} {results.settings['threads']} threads.")
        for line in lines:
            rows = [row for row in results.rows if line.only(row) and line.ratio.value(row)]
            # A peer that a run left out must not be named as beaten.
            peers = [peer for peer in line.ratio.peers if any(peer in row.sides for row in rows)]
            mean, worst = line.ratio.summary(rows)
            title = line.title.format(**results.settings)
            cells.append([title, ", ".join(peers), str(len(rows)), mean, worst if len(rows) > 1 else ""])
    headings = ["Task", "Against", "Cases", "Geometric mean", "Worst"]
    return grid([headings, ["---"] * 2 + ["---:"] * 3, *cells]) + "\n\n" + "\n".join(sorted(machines))
