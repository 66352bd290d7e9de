"""`bosco show`: what a saved model is, and what it needs."""

from pathlib import Path

from sklearn.base import is_classifier

import bosco
from bosco.cli import summary, wording
from bosco.cli.errors import listing
from bosco.cli.models import is_forest, pick_tree
from bosco.cli.notes import load_model
from bosco.cli.terminal import heading, say, say_table


def run(path: Path, tree: int | None, depth: int) -> None:
    model, notes = load_model(path)
    shown = pick_tree(model, tree)
    target = "its target" if notes.target is None else repr(notes.target)
    output = f"one of {listing(model.classes_.tolist())}" if is_classifier(model) else "a number"
    say(f"{wording.model_text(model)} that predicts {target} as {output}.", "bold")
    say(repr(model))
    if notes.score:
        say(notes.score)
    elif hasattr(model, "oob_score_"):
        name = "accuracy" if is_classifier(model) else "R²"
        value = (
            wording.precise_percent(model.oob_score_) if is_classifier(model) else f"{model.oob_score_:.3f}"
        )
        say(f"Out-of-bag {name}: {value}" + (", which tuning may have flattered" if notes.is_tuned else ""))
    heading("Columns that it needs")
    columns = bosco.describe_columns(model)
    rows = zip(columns["feature"], columns["kind"], map(listing, columns["levels"]), strict=True)
    say_table(rows, "<<<")
    if is_forest(shown):
        say()
        say("To print one of its trees, add --tree 1.", "dim")
    else:
        summary.say_tree(shown, depth)
