"""`NewRows`: a file read with the kinds and levels that a model was fitted on."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

import bosco
from bosco.cli.columns.levels import as_alike, as_known
from bosco.cli.columns.numbers import MARKS
from bosco.cli.columns.reader import CellKind, ColumnReader
from bosco.cli.errors import InputError, listing, suggestion
from bosco.cli.files.layout import find_name, tidy_name
from bosco.cli.files.opening import open_source
from bosco.cli.notes import Notes
from bosco.cli.settings import FileSettings
from bosco.cli.terminal import notice
from bosco.table import counted

KINDS: dict[str, CellKind] = {
    "number": "number",
    "boolean": "number",
    "date": "date",
    "datetime": "date",
    "duration": "time",
    "ordered": "category",
    "category": "category",
}


class NewRows:
    def __init__(
        self,
        model: Any,
        notes: Notes,
        path: Path,
        settings: FileSettings,
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        columns = bosco.describe_columns(model)
        self._features: list[str] = list(columns["feature"])
        self._is_named = hasattr(model, "feature_names_in_")
        labels = list(columns.get("label", ()))
        # Do not look for pandas' default labels 0, 1, 2: a row of data could be mistaken for that header.
        self._is_labelled = labels != list(map(str, range(len(labels))))
        if self._is_labelled:
            self._features = labels
        self.source = open_source(path, settings, self._features, on_progress)
        if self.source.header is None:
            self.source = replace(self.source, names=self._names_by_position(notes))
        self._names = self._find_features()
        self.kinds = dict(zip(self._names, map(KINDS.__getitem__, columns["kind"]), strict=True))
        self._levels = {
            name: levels for name, levels in zip(self._names, columns["levels"], strict=True) if levels
        }
        self._zoned = [name for name, zone in zip(self._names, columns["time_zone"], strict=True) if zone]
        # A file with another separator comes from another program, which may have another decimal mark.
        trained = {
            find_name(name, self.source.names) or name: spelling
            for name, spelling in notes.spellings.items()
            if spelling not in MARKS or self.source.separator == notes.separator
        }
        settings = replace(settings, missing=(*settings.missing, *notes.missing))
        units = {find_name(name, self.source.names) or name: unit for name, unit in notes.units.items()}
        self.reader = ColumnReader(
            settings,
            self.source.separator,
            trained,
            dict(self._levels),
            kinds_are_fixed=True,
            trained_units=units,
        )
        self._unseen, self._examples = Counter[str](), dict[str, str]()
        self._respelt = dict[str, tuple[str, Any]]()
        self._n_blank = 0

    def features(self, batch: pl.DataFrame) -> Any:
        """A batch of the source as the model takes it."""
        values = self.reader.read(batch, self.kinds)
        values = values.with_columns(
            *(self._as_trained(values[name], levels) for name, levels in self._levels.items()),
            *(values[name].dt.replace_time_zone("UTC") for name in self._zoned),
        )
        self._n_blank += values.select(pl.all_horizontal(pl.all().is_null()).sum()).item()
        values.columns = self._features
        if self._is_named:
            return values
        return values.to_numpy() if not self._levels else values.rows()

    def tell_unseen(self) -> None:
        """Tell the user what the model could not use in the batches so far."""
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

    def _as_trained(self, text: pl.Series, levels: Sequence[Any]) -> pl.Series:
        """Text as the model's own levels, which need not be text if it was fitted in Python."""
        found = as_known(text, levels)
        if found.null_count() > text.null_count():
            exact, found = found, found.fill_null(as_alike(text, levels))
            for row in (exact.is_null() & found.is_not_null()).arg_true().head(1):
                self._respelt.setdefault(text.name, (text[row], found[row]))
        unseen = text.filter(found.is_null() & text.is_not_null())
        if len(unseen):
            self._unseen[text.name] += len(unseen)
            self._examples.setdefault(text.name, unseen[0])
        return found

    def _names_by_position(self, notes: Notes) -> list[str]:
        """A file with no header has the training file's columns, with the target or without."""
        without_target = [name for name in notes.names if name != notes.target]
        width = len(self.source.names)
        for names in (notes.names, without_target, self._features):
            if len(names) == width:
                notice(
                    f"{self.source.path} has no header, so its columns are taken in the order of training."
                )
                return names
        raise InputError(
            f"{self.source.path} has {counted(width, 'column')} and no header, but the model was fitted on "
            f"{len(without_target or self._features)}. If it has a header, name its row with --header."
        )

    def _find_features(self) -> list[str]:
        names = self.source.names
        if not (self._is_named or self._is_labelled) and len(names) == len(self._features):
            return names
        found = {feature: find_name(tidy_name(feature), names) for feature in self._features}
        if absent := [feature for feature, name in found.items() if name is None]:
            spare = [name for name in names if name not in found.values()]
            hint = suggestion(absent[0], names, among=spare)
            raise InputError(f"{self.source.path} lacks {listing(absent)}, which the model needs. {hint}")
        return [name for name in found.values() if name is not None]
