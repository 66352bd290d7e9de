"""`Schema`: what training learned about the columns, and so how to read new rows."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from bosco.data.cells import read_cells
from bosco.data.column import NUMERIC_KINDS, Column, Notation
from bosco.data.encoding import encode, needs_parsing
from bosco.data.matrix import Matrix, with_columns
from bosco.data.table import InputTable, open_table
from bosco.data.text.names import find_names

NAMES_SHOWN = 10


def column_name(names: tuple[str, ...] | None, index: int) -> str:
    return f"x{index}" if names is None else names[index]


@dataclass(frozen=True)
class Schema:
    """The names, kinds and levels of a model's columns. Its fields are plain data, fit to be stored."""

    n_columns: int
    names: tuple[str, ...] | None = None
    described: tuple[tuple[int, Column], ...] = ()
    """The columns that are more than a name and `default_kind`, with their positions, in order."""
    chosen_indices: tuple[int, ...] = ()
    default_kind: Literal["number", "boolean"] = "number"
    labels: tuple[str, ...] | None = None
    """In place of names, the text of a frame's labels that were numbers, dates or tuples."""
    notations: tuple[Notation, ...] = ()
    """One for each column, if the command line read them."""

    def column(self, index: int) -> Column:
        if not 0 <= index < self.n_columns:
            raise IndexError(f"There is no column {index} among {self.n_columns} columns.")
        notation = self.notations[index] if self.notations else None
        return self._described.get(index) or Column(
            column_name(self.names, index), self.default_kind, notation=notation
        )

    @cached_property
    def n_levels(self) -> np.ndarray:
        """The number of levels of each "category" column, and 0 for the others."""
        counts = np.zeros(self.n_columns, dtype=np.int32)
        for index, column in self.described:
            if column.kind == "category":
                counts[index] = len(column.levels)
        counts.flags.writeable = False
        return counts

    @cached_property
    def chosen(self) -> np.ndarray:
        """A mask of the columns that the user named in `categorical_features`."""
        mask = np.zeros(self.n_columns, dtype=bool)
        mask[list(self.chosen_indices)] = True
        mask.flags.writeable = False
        return mask

    def encode(self, X: Any, owner: str = "the model") -> Matrix:
        """New rows as a matrix, read as in training. `owner` names the estimator in messages."""
        if (
            type(X) is np.ndarray
            and self.names is None
            and not self._translated
            and X.ndim == 2
            and X.shape[1] == self.n_columns
            and X.dtype.kind in "biuf"
            and len(X)
        ):
            return X
        if isinstance(X, EncodedTable):
            if (X.schema.names, X.schema.described) != (self.names, self.described):
                raise ValueError(f"These rows were not read with the columns and levels of {owner}.")
            return X.matrix
        table = open_table(X)
        sources = self.find_columns(table, owner)
        matrix = table.matrix
        if matrix is not None:
            replacements = dict(self._encode_columns(table, sources, self._translated))
            if sources != range(table.shape[1]):
                matrix = open_table(matrix[:, sources]).data
            return with_columns(matrix, replacements) if replacements else matrix
        as_they_are = np.ones(self.n_columns, dtype=bool)
        as_they_are[self._translated] = False
        matrix, filled = table.copy_numbers(sources, as_they_are)
        for index, values in self._encode_columns(table, sources, np.flatnonzero(~filled).tolist()):
            matrix[:, index] = values
        return matrix

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # Not the caches.

    @cached_property
    def _described(self) -> dict[int, Column]:
        if not self.notations:
            return dict(self.described)
        return {index: replace(column, notation=self.notations[index]) for index, column in self.described}

    @cached_property
    def _translated(self) -> list[int]:
        """The columns in which a number does not simply stand for itself."""
        marked = {index for index, notation in enumerate(self.notations) if notation.markers}
        return sorted(
            marked.union(index for index, column in self.described if column.kind not in NUMERIC_KINDS)
        )

    def _encode_columns(
        self, table: InputTable, sources: Sequence[int], indices: list[int]
    ) -> Iterator[tuple[int, np.ndarray]]:
        texts = {}  # parsed together, since one may show how another writes its dates
        for index in indices:
            column = self.column(index)
            cells = read_cells(table.column(sources[index]), column.name)
            if needs_parsing(cells, column):
                texts[index] = cells, column
            else:
                yield index, encode(cells, column)
        if texts:
            from bosco.data.text.reader import read_as_trained

            parsed = read_as_trained(texts.values())
            yield from ((index, encode(parsed[column.name], column)) for index, (_, column) in texts.items())

    def find_columns(self, table: InputTable, owner: str) -> Sequence[int]:
        """Where each of the schema's columns is in the table."""
        wanted, given = self.names or self.labels, table.names or table.labels
        if self.notations and wanted and given and wanted != given:  # a file's names were tidied
            found = find_names(wanted, given)
            tidied = {name: own for own, name in found.items()}
            given = tuple(tidied.get(name, name) for name in given)
        if wanted and given and wanted != given and self._goes_by_label(table, set(wanted) <= set(given)):
            return _match_names(wanted, given)
        if bool(self.names) != bool(table.names) and wanted != given:
            if self.names is None:
                message = f"X has feature names, but {owner} was fitted without feature names"
            else:
                message = f"X does not have valid feature names, but {owner} was fitted with feature names"
            warnings.warn(message, UserWarning, stacklevel=5)
        if table.shape[1] != self.n_columns:
            raise ValueError(
                f"X has {table.shape[1]} features, but {owner} is expecting {self.n_columns} "
                "features as input."
            )
        return range(self.n_columns)

    def _goes_by_label(self, table: InputTable, has_them_all: bool) -> bool:
        """Whether to match columns by name or label, and not by position, when those differ from training's.

        pandas' default labels 0, 1, 2 may be mere positions.
        """
        if _are_default(table.labels):
            if has_them_all and table.shape[1] == self.n_columns:
                raise ValueError(
                    "X has pandas' default labels 0, 1, 2, and training had them in another order. To match "
                    "by position pass X.to_numpy(), or to match by label select the columns in that order."
                )
            return has_them_all and not _are_default(self.labels)
        return has_them_all or (bool(self.names) == bool(table.names) and not _are_default(self.labels))

    def has_columns_of(self, other: "Schema") -> bool:
        """Whether the columns are the same. Labels are compared only if both schemas have them."""
        has_labels = self.labels == other.labels or None in (self.labels, other.labels)
        return has_labels and (self.n_columns, self.names) == (other.n_columns, other.names)


@dataclass(frozen=True)
class EncodedTable:
    """Rows that have been read already. It serves as X: to fit, or for a model with these columns."""

    schema: Schema
    matrix: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def __getitem__(self, rows: Any) -> "EncodedTable":
        return EncodedTable(self.schema, self.matrix[rows])


def _are_default(labels: tuple[str, ...] | None) -> bool:
    return labels is not None and all(label == str(position) for position, label in enumerate(labels))


def _match_names(wanted: tuple[str, ...], given: tuple[str, ...]) -> list[int]:
    positions = {name: index for index, name in enumerate(given)}
    missing = set(wanted) - positions.keys()
    if missing:
        raise ValueError(
            "The feature names should match those that were passed during fit.\n"
            + _listing("Feature names unseen at fit time", positions.keys() - set(wanted))
            + _listing("Feature names seen at fit time, yet now missing", missing)
        )
    return [positions[name] for name in wanted]


def _listing(title: str, names: set[str]) -> str:
    lines = [f"- {name}\n" for name in sorted(names)[:NAMES_SHOWN]]
    if len(names) > NAMES_SHOWN:
        lines.append(f"- and {len(names) - NAMES_SHOWN} more\n")
    return f"{title}:\n{''.join(lines)}" if names else ""
