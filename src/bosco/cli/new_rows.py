"""`NewRows`: a file read with the schema of a model."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bosco.cli.columns.reader import ColumnReader
from bosco.cli.columns.tables import encode_table
from bosco.cli.errors import InputError, listing, suggestion
from bosco.cli.files.grid import ROW
from bosco.cli.files.opening import open_source
from bosco.cli.notes import Notes
from bosco.cli.settings import FileSettings
from bosco.cli.terminal import notice
from bosco.data import Column, EncodedTable, Notation
from bosco.data.cells import Cells
from bosco.data.spelling import LEVEL_GAPS, trimmed
from bosco.data.text.names import find_names
from bosco.data.text.numbers import MARKS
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
        notations = dict[str, Notation]()
        self.reader = ColumnReader(replace(settings, missing=missing), self.source.separator)
        self.reader.text.trained = notations
        self.columns = list[Column]()
        for name, column in zip(names, trained, strict=True):
            own = column.notation or Notation()
            if settings.missing:
                own = replace(
                    own, missing=missing, markers=self.reader.text.notation(column.kind, own.style).markers
                )
            # A file with another separator comes from another program, which may have another decimal mark.
            if own.style in MARKS and self.source.separator != notes.separator:
                own = replace(own, style=None)
            notations[name] = own
            self.columns.append(
                column
                if (name, own) == (column.name, column.notation)
                else replace(column, name=name, notation=own)
            )
        self._unseen, self._examples = Counter[str](), dict[str, str]()
        self._respelt = dict[str, tuple[str, Any]]()
        self._n_blank = 0

    def features(self, batch: pl.DataFrame) -> EncodedTable:
        """A batch of the source as the model takes it."""
        kinds = {column.name: "category" if column.empty else column.kind for column in self.columns}
        cells = self.reader.read(self.reader.open(self.source.columns(batch), kinds), kinds, batch[ROW])
        matrix = encode_table(self.columns, cells)
        self._n_blank += int(np.isnan(matrix).all(axis=1).sum())
        for column in self.columns:
            if column.levels:
                self._note_surprises(column, cells[column.name])
        return EncodedTable(self._schema, matrix)

    def tell(self) -> None:
        """Tell the user what the model could not use in the batches so far."""
        self.source.omissions.tell()
        if self._n_blank:
            notice(
                f"In {counted(self._n_blank, 'row')}, every column that the model uses is missing, so the "
                "prediction says little. --skip-rows leaves out rows that are not data."
            )
        for name, (cell, level) in self._respelt.items():
            notice(f"Column {name!r} is spelt otherwise than in training: {cell!r} is taken for {level!r}.")
        for name, count in self._unseen.items():
            notice(
                f"In {counted(count, 'row')}, column {name!r} has a value that the model never saw, such as "
                f"{self._examples[name]!r}. It counts as missing."
            )

    def _note_surprises(self, column: Column, cells: Cells) -> None:
        assert column.notation
        usual = {
            *LEVEL_GAPS,
            *column.notation.missing,
            *map(trimmed, (*column.notation.spellings, *map(str, column.levels))),
        }
        odd = {cell: code for code, cell in enumerate(map(trimmed, cells.levels or ())) if cell not in usual}
        for cell in sorted(odd):
            if np.isnan(position := column.spellings.position(cell)):
                self._examples.setdefault(column.name, cell)
            elif isinstance(level := column.decode(position), str) and cell != f"{level}.0":
                self._respelt.setdefault(column.name, (cell, level))
        if unseen := [
            code
            for code, cell in enumerate(cells.levels or ())
            if trimmed(cell) in odd and np.isnan(column.spellings.position(cell))
        ]:
            self._unseen[column.name] += int(np.isin(cells.values, unseen).sum())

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
