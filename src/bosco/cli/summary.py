"""What `fit` and `evaluate` print."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import bosco
from bosco.cli import wording
from bosco.cli.fitting.findings import Findings
from bosco.cli.fitting.scoring import Figures
from bosco.cli.models import is_forest
from bosco.cli.terminal import heading, notice, say, say_table
from bosco.table import counted

COLUMNS_SHOWN = 60
IMPORTANT_SHOWN = 8
DEPTH_SHOWN = 15
QUICK_CELLS = 1_000_000  # on larger tables, importance takes a while and is left to the report


def say_findings(findings: Findings) -> None:
    data, model = findings.data, findings.trained.model
    say(f"{data.path.name}: {counted(len(data.y) + data.rows_elsewhere, 'row')} ({data.description})", "bold")
    _say_columns(findings)
    say("To change one, name it with --number, --category, --date or --ignore.", "dim")
    heading(f"Task: {data.task} of {data.target.name!r} ({data.task_reason}; --task changes it)")
    tuned = ", ".join(f"{name}={value}" for name, value in findings.trained.tuned.items())
    say(wording.model_text(model) + (f", tuned to {tuned}." if tuned else "."))
    if not is_forest(model):
        say_tree(model)
    say()
    say_evaluation(findings.evaluation, [findings.why, *map(wording.brief_text, findings.others)])
    if is_forest(model) and data.X.matrix.size <= QUICK_CELLS and findings.importance:
        heading("Columns that matter most")
        names, values, _ = zip(*findings.importance[:IMPORTANT_SHOWN], strict=True)
        rows = zip(names, wording.aligned_figures(list(values)), strict=True)
        error = "Error" if findings.evaluation.classes else "Squared error"
        say_table([("Column", f"{error} added by shuffling it"), *rows], "<>")
    say()


def say_tree(tree: Any, depth: int = DEPTH_SHOWN) -> None:
    say()
    say(bosco.export_text(tree, max_depth=depth - 1).rstrip())
    if tree.get_n_leaves() == 1 and hasattr(tree, "pruning_table_"):
        notice("No question helped on unseen rows, so pruning left none. --ccp-alpha 0 keeps the whole tree.")


def say_evaluation(evaluation: Figures, remarks: Iterable[str] = ()) -> None:
    value = wording.score_text(evaluation, evaluation.score.value)
    say(f"{wording.score_name(evaluation)}: {value} ({wording.interval_text(evaluation)})", "bold")
    say(wording.method_text(evaluation))
    for text in filter(None, [wording.baseline_text(evaluation), wording.top_text(evaluation), *remarks]):
        say(text)
    for title, rows in wording.figure_tables(evaluation).items():
        heading(title)
        say_table(rows, "<" + ">" * (len(rows[0]) - 1))


def _say_columns(findings: Findings) -> None:
    """In a wide table, plain numbers are counted and not listed."""
    verdicts = findings.data.verdicts.values()
    if len(verdicts) > COLUMNS_SHOWN:
        tally = Counter("set aside" if verdict.kind == "ignored" else verdict.kind for verdict in verdicts)
        counts = ", ".join(f"{kind}: {counted(count, 'column')}" for kind, count in tally.items())
        say(f"  {counts} (--json lists all)")
    if len(rows := findings.column_rows(with_numbers=len(verdicts) <= COLUMNS_SHOWN)) > 1:
        say_table(rows, "<<<")
