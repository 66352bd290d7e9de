"""The report: one HTML file with no script, which loads nothing. The template escapes every value."""

from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from sklearn.base import is_classifier

import bosco
from bosco.cli import wording
from bosco.cli.fitting.findings import Findings
from bosco.cli.fitting.training import fit_tree
from bosco.cli.models import is_forest
from bosco.cli.report.curves import Curve, draw_curve
from bosco.cli.settings import ModelSettings
from bosco.cli.terminal import progress
from bosco.engine.criteria import CRITERIA
from bosco.explaining.display.colours import PALETTE
from bosco.table import counted

BARS_SHOWN, ROWS_NAMED = 15, 200
MOST_BRANCHES, DEEPEST = 600, 20
COLOURS = PALETTE[:7]  # for the commonest classes
OTHERS_COLOUR = "#9aa0a6"


@dataclass(frozen=True)
class Branch:
    condition: str
    outcome: str
    parts: list[tuple[str, float]]  # of its bar: a colour, and a percentage of the width
    unshown_leaves: int
    children: list["Branch"] = field(default_factory=list)


def render(findings: Findings) -> str:
    model, data, evaluation = findings.trained.model, findings.data, findings.evaluation
    importance = findings.importance
    with progress("Writing the report", known=False):
        tree = model
        if is_forest(model):
            weights = {"class_weight": "balanced"} if "class_weight" in findings.settings.parameters else {}
            settings = ModelSettings("tree", seed=findings.settings.seed, parameters=weights)
            periods, groups = findings.trained.periods, findings.trained.groups
            tree = fit_tree(
                data.X,
                data.y,
                data.task,
                settings,
                groups if periods is None else periods,
                periods is not None,
            )
        curve = _forest_curve(findings) if is_forest(model) else _pruning_curve(model)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    folder, colours = files(__package__), _class_colours(tree)
    return environment.from_string(folder.joinpath("page.html").read_text("utf-8")).render(
        style=folder.joinpath("page.css").read_text("utf-8"),
        wording=wording,
        counted=counted,
        findings=findings,
        data=data,
        evaluation=evaluation,
        model=model,
        is_forest=is_forest(model),
        bars=_bars(importance[:BARS_SHOWN]),
        n_unshown=max(0, len(importance) - BARS_SHOWN),
        curve=curve,
        root=_branches(tree, colours),
        legend=_legend(tree, colours),
        most_rows=ROWS_NAMED,
        version=bosco.__version__,
    )


def _bars(importance: list[tuple[str, float, float]]) -> list[dict[str, Any]]:
    longest = max((value + error for _, value, error in importance), default=0)
    labels = wording.aligned_figures([value for _, value, _ in importance])
    scale = 100 / longest if longest > 0 else 0
    return [
        {
            "name": name,
            "label": label,
            "width": max(0, value * scale),
            "low": max(0, (value - error) * scale),
            "high": max(0, (value + error) * scale),
        }
        for (name, value, error), label in zip(importance, labels, strict=True)
    ]


def _error_curve(
    model: Any, x: np.ndarray, x_title: str, errors: dict[str, np.ndarray], chosen: int | None = None
) -> Curve:
    if is_classifier(model):
        return draw_curve(x, errors, (x_title, "Rows predicted wrongly"), lambda y: f"{100 * y:g}%", chosen)
    title = CRITERIA[model.criterion].loss_title
    if CRITERIA[model.criterion].degree == 2 or is_forest(model):
        title, errors = "Root mean square error", {name: np.sqrt(error) for name, error in errors.items()}
    return draw_curve(x, errors, (x_title, title), wording.figure_with_commas, chosen)


def _forest_curve(findings: Findings) -> Curve | None:
    if findings.data.rows_elsewhere:
        return None  # shards have no out-of-bag rows
    forest = findings.trained.model
    table = bosco.oob_curve(forest, findings.data.X, findings.data.y)
    return _error_curve(forest, table["n_trees"], "Trees", {"Out of bag": table["oob_error"]})


def _pruning_curve(tree: Any) -> Curve | None:
    table = getattr(tree, "pruning_table_", None)
    if table is None:
        return None
    errors = {"Cross-validated": table["cv_error"], "On its own training rows": table["train_error"]}
    if "cv_brier" in table:  # by which a classifier is pruned
        lines, titles = {"Cross-validated": table["cv_brier"]}, ("Leaves", "Brier score, cross-validated")
        return draw_curve(table["leaves"], lines, titles, wording.figure_with_commas, tree.get_n_leaves())
    return _error_curve(tree, table["leaves"], "Leaves", errors, tree.get_n_leaves())


def _class_colours(tree: Any) -> list[str]:
    if not is_classifier(tree):
        return []
    (shares,) = bosco.describe_tree(tree, max_depth=0)["shares"]
    commonest = sorted(np.argsort(np.negative(shares), kind="stable")[: len(COLOURS)].tolist())
    own = dict(zip(commonest, COLOURS, strict=False))
    return [own.get(index, OTHERS_COLOUR) for index in range(len(tree.classes_))]


def _legend(tree: Any, colours: list[str]) -> dict[str, str]:
    labels = getattr(tree, "classes_", ())
    named = {colour: str(label) for colour, label in zip(colours, labels, strict=True) if colour in COLOURS}
    return named | ({OTHERS_COLOUR: "other classes"} if OTHERS_COLOUR in colours else {})


def _branches(tree: Any, colours: list[str]) -> Branch:
    """The root, with as many whole levels below it as a page can hold."""
    table = bosco.describe_tree(tree, max_depth=DEEPEST)
    last = max(1, int(np.searchsorted(np.bincount(table["depth"]).cumsum(), MOST_BRANCHES, "right")) - 1)
    values = np.zeros(1) if colours else tree.tree_.value[table["node"], 0, 0]
    spread, path = np.ptp(values) or 1, list[Branch]()
    for row in np.flatnonzero(table["depth"] <= last):
        depth, leaves, outcome = table["depth"][row], table["leaves"][row], table["prediction"][row]
        if colours:
            shares = table["shares"][row]
            outcome += f" ({wording.precise_percent(max(shares))})"
            by_colour = dict.fromkeys(colours, 0.0)
            for colour, share in zip(colours, shares, strict=True):
                by_colour[colour] += 100 * share
            parts = [(colour, width) for colour, width in by_colour.items() if width]
        else:
            parts = [(COLOURS[0], 3 + 97 * (values[row] - values.min()) / spread)]
        unshown = leaves if depth == last and leaves > 1 else 0
        outcome += f" · {counted(table['n'][row], 'row')}"
        branch = Branch(table["condition"][row] or "All rows", outcome, parts, unshown)
        path[depth:] = [branch]
        if depth:
            path[-2].children.append(branch)
    return path[0]
