"""`bosco predict`: the input's cells as they were written, and then the model's predictions."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from sklearn.base import is_classifier

from bosco.cli.files.destinations import check_destinations, spare_training_file
from bosco.cli.files.grid import BATCH_CELLS
from bosco.cli.files.layout import column_names
from bosco.cli.files.output import Style
from bosco.cli.files.writing import write_table
from bosco.cli.new_rows import NewRows
from bosco.cli.notes import load_model
from bosco.cli.remote import with_predictions
from bosco.cli.settings import FileSettings
from bosco.cli.terminal import is_terminal, notice, progress
from bosco.table import counted


def run(
    model_path: Path, data: Path, output: Path | None, files: FileSettings, scheduler: str | None
) -> None:
    check_destinations([output], [model_path, data])
    model, notes = load_model(model_path)
    spare_training_file(output, notes.training_file)
    n_rows = 0
    with progress("Predicting", shown=output is not None or not is_terminal()) as advance:
        rows = NewRows(model, notes, data, files, advance)
        added = _added_names(model, rows.source.names)

        def batches() -> Iterator[tuple[pl.DataFrame, Any]]:
            nonlocal n_rows
            for batch in rows.source.batches():
                # With many classes, the probabilities take more memory than the input.
                for part in batch.iter_slices(max(1, 4 * BATCH_CELLS // len(added))):
                    n_rows += part.height
                    yield part, rows.features(part)

        later = with_predictions(batches(), predictions, model, scheduler)
        first = next(later)  # It shows how the file writes its numbers.
        write_table(chain([first], later), output, _style(rows, added, output))
    rows.tell()
    if output is not None:
        notice(f"{counted(n_rows, 'row')} with predictions are in {output}.", "Done", "green")


def predictions(model: Any, X: Any) -> pl.DataFrame:
    """The prediction, and then a classifier's probability of each class."""
    if not is_classifier(model):
        return pl.DataFrame({"prediction": model.predict(X)})
    shares = model.predict_proba(X)
    likeliest = pl.Series(model.classes_.tolist()).gather(shares.argmax(axis=1))
    return pl.DataFrame({"prediction": likeliest} | {f"share{at}": own for at, own in enumerate(shares.T)})


def _added_names(model: Any, taken: list[str]) -> list[str]:
    labels = model.classes_.tolist() if is_classifier(model) else []
    # A boolean is spelt as CSV output spells it.
    wanted = [
        "prediction",
        *(f"probability_{str(one).lower() if type(one) is bool else one}" for one in labels),
    ]
    names = column_names([*taken, *wanted])[len(taken) :]
    if names[0] != wanted[0]:
        notice(f"The input has a column 'prediction' already, so the new one is {names[0]!r}.")
    return names


def _style(rows: NewRows, added: list[str], output: Path | None) -> Style:
    source = rows.source
    is_text, wants_csv = source.separator is not None, output is not None and output.suffix.lower() == ".csv"
    kept = source.separator not in (None, " ") and not (wants_csv and source.separator != ";")
    styles = {rows.reader.text.decimal, *(notation.style for notation in rows.reader.text.found.values())}
    kinds = {column.name: column.kind for column in rows.columns}
    # In a text file, a column that the model does not use may hold numbers too.
    numeric = [
        at for at, name in enumerate(source.names) if kinds.get(name, is_text and "number") == "number"
    ]
    return Style(
        names=[*source.names, *added],
        header=[*(source.header or source.names), *added],
        separator=source.separator if kept and source.separator else ",",
        decimal_comma="comma" in styles,
        byte_order_mark=bool(source.grid and source.grid.is_marked),
        numeric=frozenset(numeric),
        n_untyped=len(source.names) * is_text,
        originals=source.grid.originals if source.grid else None,
    )
