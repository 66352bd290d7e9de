"""`NewRows`: a file read with the schema of a model."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bosco.cli.columns.reader import ColumnReader
from bosco.cli.columns.surprises import Surprises
from bosco.cli.columns.tables import encode_table
from bosco.cli.errors import InputError, listing, suggestion
from bosco.cli.files.grid import ROW
from bosco.cli.files.opening import open_source
from bosco.cli.notes import Notes
from bosco.cli.settings import FileSettings
from bosco.cli.terminal import notice
from bosco.data import EncodedTable, Kind, Notation
from bosco.data.text.names import find_names
from bosco.data.text.numbers import MARKS
from bosco.data.text.reader import TextReader
from bosco.estimators.base import model_of
from bosco.table import counted


class NewRows:
    def __init__(
        self,
        model: Any,
        notes: Notes,
        path: Path,
        settings: FileSettings,
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        self._schema = schema = model_of(model).schema
        trained = list(map(schema.column, range(schema.n_columns)))
        # Do not look for pandas' default labels 0, 1, 2: a row of data could be mistaken for that header.
        labels = None if schema.labels == tuple(map(str, range(len(trained)))) else schema.labels
        wanted = list(labels or (column.name for column in trained))
        levels = [*getattr(model, "classes_", ()), *(level for column in trained for level in column.levels)]
        self.source = open_source(path, settings, wanted, on_progress, levels)
        if self.source.header is None:
            self.source = replace(self.source, names=self._names_by_position(notes, wanted))
        is_by_position = not (schema.names or labels) and len(self.source.names) == len(wanted)
        names = self.source.names if is_by_position else self._find(wanted)
        missing = tuple(dict.fromkeys([*(trained[0].notation or Notation()).missing, *settings.missing]))
        # A file with another separator comes from another program, which may have another decimal mark.
        adapt = cache(partial(_adapted, missing=missing, keeps_mark=self.source.separator == notes.separator))
        notations = {name: adapt(one.notation, one.kind) for name, one in zip(names, trained, strict=True)}
        self.columns = [
            replace(column, name=name, notation=notations[name])
            for name, column in zip(names, trained, strict=True)
        ]
        self.reader = ColumnReader(replace(settings, missing=missing), self.source.separator, notations)
        self._surprises = Surprises()

    def features(self, batch: pl.DataFrame) -> EncodedTable:
        """A batch of the source as the model takes it."""
        kinds = {column.name: "category" if column.empty else column.kind for column in self.columns}
        cells = self.reader.read(self.reader.open(self.source.columns(batch), kinds), kinds, batch[ROW])
        matrix = encode_table(self.columns, cells)
        self._surprises.n_blank_rows += int(np.isnan(matrix).all(axis=1).sum())
        for column in self.columns:
            if column.levels:
                self._surprises.note(column, cells[column.name])
        return EncodedTable(self._schema, matrix)

    def tell(self) -> None:
        """Tell the user what the model could not use in the batches so far."""
        self.source.omissions.tell()
        self._surprises.tell()

    def _names_by_position(self, notes: Notes, wanted: list[str]) -> list[str]:
        """A file with no header has the training file's columns, with the target or without."""
        without_target = [name for name in notes.names if name != notes.target]
        width = len(self.source.names)
        for names in (notes.names, without_target, wanted):
            if len(names) == width:
                notice(
                    f"{self.source.path} has no header, so its columns are taken in the order of training."
                )
                return names
        raise InputError(
            f"{self.source.path} has {counted(width, 'column')} and no header, but the model was fitted on "
            f"{len(without_target or wanted)}. If it has a header, name its row with --header."
        )

    def _find(self, wanted: list[str]) -> list[str]:
        names = self.source.names
        found = find_names(wanted, names)
        if absent := [name for name in wanted if name not in found]:
            hint = suggestion(absent[0], names, among=sorted(set(names) - set(found.values())))
            raise InputError(f"{self.source.path} lacks {listing(absent)}, which the model needs. {hint}")
        return [found[name] for name in wanted]


def _adapted(trained: Notation | None, kind: Kind, missing: tuple[str, ...], keeps_mark: bool) -> Notation:
    """A column's notation for a new file, with any further marks of a gap. A model from Python has none."""
    own = trained or Notation()
    if missing != own.missing:
        own = replace(
            own, missing=missing, markers=TextReader(missing=missing).notation(kind, own.style).markers
        )
    return own if keeps_mark or own.style not in MARKS else replace(own, style=None)
