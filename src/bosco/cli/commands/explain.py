"""`bosco explain`: why one row of a file gets its prediction."""

from pathlib import Path

import bosco
from bosco.cli.errors import InputError
from bosco.cli.new_rows import NewRows
from bosco.cli.notes import load_model
from bosco.cli.settings import FileSettings
from bosco.cli.terminal import say
from bosco.table import counted


def run(model_path: Path, data: Path, row: int, files: FileSettings) -> None:
    model, notes = load_model(model_path)
    rows, n_before = NewRows(model, notes, data, files), 0
    for batch in rows.source.batches():
        if row <= n_before + batch.height:
            # The whole batch is read, since other rows may show how this one spells its date.
            features = rows.features(batch)[row - n_before - 1 : row - n_before]
            say(f"Row {row:,} of {data.name}", "bold")
            say(str(bosco.explain(model, features)))
            return
        n_before += batch.height
    raise InputError(f"There is no --row {row}: {data} has {counted(n_before, 'row')} of data.")
