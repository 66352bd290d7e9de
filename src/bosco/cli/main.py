"""The commands and their help. Each imports what it needs only when it runs, so `--help` is quick."""

import atexit
import gc
import io
import sys
import warnings
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

import bosco
from bosco.cli.errors import InputError
from bosco.cli.options import (
    Data,
    Json,
    ModelFile,
    Positive,
    Scheduler,
    column_settings,
    file_settings,
    grouped,
    holding_settings,
    model_settings,
)
from bosco.cli.settings import ColumnSettings, ExportFormat, FileSettings, HoldingSettings, ModelSettings
from bosco.cli.terminal import notice


def _examples(*lines: str) -> str:
    return "\n\n".join(["Examples:", "\n".join(f"  bosco {line}" for line in lines)])


def _output(help_text: str) -> object:
    return Option("--output", "-o", metavar="FILE", help=help_text)


app = Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=_examples(
        "fit students.csv --target passed --report students.html",
        "predict students.bosco next_year.csv -o predictions.xlsx",
    ),
)


def _say_version(is_asked: bool) -> None:
    if is_asked:
        print(f"bosco {bosco.__version__}")
        raise Exit


@app.callback()
def about(
    version: Annotated[bool, Option("--version", callback=_say_version, help="Show the version.")] = False,
) -> None:
    """Decision trees and random forests, from a spreadsheet to an answer."""


@app.command(
    epilog=_examples(
        "fit students.csv --target passed --report students.html",
        "fit students.csv --target passed --model tree",
        "fit sales.xlsx --target revenue --ignore profit,tax --tune",
    )
)
@grouped(columns=column_settings, settings=model_settings, holding=holding_settings, files=file_settings)
def fit(
    data: Data,
    columns: ColumnSettings,
    settings: ModelSettings,
    holding: HoldingSettings,
    files: FileSettings,
    output: Annotated[Path | None, _output("The model's file: DATA's name with .bosco unless given.")] = None,
    report: Annotated[
        Path | None, Option(metavar="PAGE.html", help="Write a page to send to someone.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit a model, score it on rows that it never saw, and save it."""
    from bosco.cli.commands.fit import run

    run(data, files, columns, settings, holding, output, report, as_json)


@app.command(epilog=_examples("predict students.bosco new.csv", "predict students.bosco new.csv -o out.xlsx"))
@grouped(files=file_settings)
def predict(
    model: ModelFile,
    data: Data,
    files: FileSettings,
    output: Annotated[
        Path | None, _output("A .csv, .tsv, .xlsx or .parquet file; else standard output.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Copy a table, and add predictions and probabilities to it."""
    from bosco.cli.commands.predict import run

    run(model, data, output, files, scheduler)


@app.command(epilog=_examples("evaluate students.bosco last_year.csv --json"))
@grouped(files=file_settings)
def evaluate(
    model: ModelFile,
    data: Data,
    files: FileSettings,
    target: Annotated[str | None, Option(metavar="COLUMN", help="If not the column of training.")] = None,
    positive: Positive = None,
    allow_training_rows: Annotated[
        bool, Option("--allow-training-rows", help="Score rows that the model was fitted on.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Score a model on rows whose target is known."""
    from bosco.cli.commands.evaluate import run

    run(model, data, target, files, positive, allow_training_rows, as_json)


@app.command(epilog=_examples("show students.bosco", "show students.bosco --tree 1 --depth 3"))
def show(
    model: ModelFile,
    tree: Annotated[int | None, Option(min=1, metavar="N", help="Print this tree of a forest.")] = None,
    depth: Annotated[int, Option(min=1, metavar="N", help="Print this many levels of a tree.")] = 10,
) -> None:
    """Describe a model and the columns that it needs."""
    from bosco.cli.commands.show import run

    run(model, tree, depth)


@app.command(epilog=_examples("explain students.bosco new.csv --row 3"))
@grouped(files=file_settings)
def explain(
    model: ModelFile,
    data: Data,
    row: Annotated[int, Option(min=1, metavar="N", help="The row, as a spreadsheet numbers it.")],
    files: FileSettings,
) -> None:
    """Say why a model predicts what it does for one row."""
    from bosco.cli.commands.explain import run

    run(model, data, row, files)


@app.command(
    epilog=_examples(
        "export students.bosco --to sql --dialect postgres", "export students.bosco --to svg -o tree.svg"
    )
)
def export(
    model: ModelFile,
    to: Annotated[ExportFormat, Option(help="The form to write.")],
    output: Annotated[Path | None, _output("The file; else standard output.")] = None,
    dialect: Annotated[str, Option(metavar="NAME", help="The database, for sql.")] = "duckdb",
    tree: Annotated[int | None, Option(min=1, metavar="N", help="Export only this tree of a forest.")] = None,
    depth: Annotated[int | None, Option(min=1, metavar="N", help="Levels to draw, for dot and svg.")] = None,
    typed: Annotated[
        bool, Option("--typed", help="For sql and python: rows will hold real numbers and dates, not text.")
    ] = False,
) -> None:
    """Write a model for another program, or as a picture."""
    from bosco.cli.commands.export import run

    run(model, to, output, dialect, tree, depth, typed)


@app.command(epilog=_examples("warmup"))
def warmup() -> None:
    """Compile Bosco's kernels now, as in a container's build, so that no later run waits."""
    from bosco.cli.commands.warmup import run

    run()


def main() -> None:
    # Imports make many objects that never die. Searching them for cycles, now and at exit, is wasted time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    sys.setswitchinterval(1e-4)  # so that the thread which parses a file does not keep the other waiting
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A character that the terminal lacks is no reason to fail.
            stream.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: notice(str(message), "Warning")
    try:
        app(prog_name="bosco", windows_expand_args=False)  # "*" may be a separator, or a mark of a gap
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        _fail("There is not enough memory. Try fewer --trees, or a larger --min-samples-leaf.")
    except ModuleNotFoundError as error:
        _fail(f"This needs the package {error.name}, which is not installed. Install it with pip.")
    # The library refuses bad input with a ValueError, and names a missing extra with an ImportError.
    except (InputError, ValueError, ImportError) as error:
        _fail(str(error))


def _fail(message: str) -> None:
    notice(message, "Error", "red")
    sys.exit(1)
