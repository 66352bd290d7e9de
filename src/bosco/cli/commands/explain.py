"""`bosco explain`: why one row of a file gets its prediction."""

from pathlib import Path

import bosco
from bosco.cli.errors import InputError
from bosco.cli.files.grid import ROW
from bosco.cli.new_rows import NewRows
from bosco.cli.notes import load_model
from bosco.cli.settings import FileSettings
from bosco.cli.terminal import say


def run(model_path: Path, data: Path, row: int, files: FileSettings) -> None:
    model, notes = load_model(model_path)
    rows, ends = NewRows(model, notes, data, files), list[int]()
    for batch in rows.source.batches():
        ends += batch[ROW][0], batch[ROW][-1]
        if (at := batch[ROW].index_of(row)) is not None:
            # The whole batch is read, since other rows may show how this one spells its date.
            features = rows.features(batch)[at : at + 1]
            say(f"Row {row:,} of {data.name}", "bold")
            say(str(bosco.explain(model, features)))
            return
    rows.source.omissions.tell()
    raise InputError(
        f"Row {row} of {data} is not a row of data. Rows count from the top of the file, and its data are in "
        f"rows {ends[0]} to {ends[-1]}."
    )
