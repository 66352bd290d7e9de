"""`bosco export`: a saved model for another program, or as a picture."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bosco
from bosco.cli.errors import InputError, in_terms_of_options
from bosco.cli.files.destinations import check_destinations, spare_data
from bosco.cli.files.writing import write_bytes
from bosco.cli.models import is_forest, pick_tree
from bosco.cli.notes import load_model
from bosco.cli.settings import ExportFormat
from bosco.cli.terminal import is_terminal, notice, say


def run(
    path: Path,
    form: ExportFormat,
    output: Path | None,
    dialect: str,
    tree: int | None,
    depth: int | None,
    typed: bool,
) -> None:
    check_destinations([output], [path])
    spare_data(output)
    to_terminal = output is None and is_terminal()
    if form == "onnx" and to_terminal:
        raise InputError("ONNX is not text. Name a file with -o.")
    model = pick_tree(load_model(path)[0], tree)
    if form in ("dot", "svg") and is_forest(model):
        notice("A picture shows one tree, so this is the forest's first. --tree picks another.")
        model = pick_tree(model, 1)
    with in_terms_of_options():
        content = (
            bosco.to_onnx(model).SerializeToString()
            if form == "onnx"
            else _text(model, form, dialect, depth, typed)
        )
    if to_terminal:
        say(content.decode().rstrip())
    else:
        write_bytes(content, output)
    if output is not None:
        notice(f"the export is in {output}.", "Saved", "green")


def _text(model: Any, form: ExportFormat, dialect: str, depth: int | None, typed: bool) -> bytes:
    writers: dict[str, Callable[[], Any]] = {
        "sql": lambda: bosco.to_sql(model, dialect, typed=typed),
        "python": lambda: bosco.to_python(model, typed=typed),
        "json": lambda: json.dumps(bosco.to_dict(model)),
        "dot": lambda: bosco.export_graphviz(model, max_depth=depth),
        "svg": lambda: _picture(model, depth),
    }
    return (writers[form]().rstrip("\n") + "\n").encode()


def _picture(tree: Any, depth: int | None) -> str:
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    drawing = io.StringIO()
    bosco.plot_tree(tree, max_depth=depth)
    with pyplot.rc_context({"svg.fonttype": "none", "svg.hashsalt": "bosco"}):
        pyplot.savefig(drawing, format="svg", bbox_inches="tight", metadata={"Date": None})
    pyplot.close()
    return drawing.getvalue()
