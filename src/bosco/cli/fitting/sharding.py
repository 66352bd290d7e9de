"""`bosco fit` on more Parquet than one process should hold.

Some rows are held out at random. They alone are kept here: they settle how each column is read, and then
score the forest. The workers read the other rows twice: to count them and the copies of held-out rows among
them, and to grow each tree on a shard of them.
"""

import operator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

import bosco
from bosco.cli.columns.kinds import Verdict
from bosco.cli.columns.reader import ColumnReader
from bosco.cli.columns.tables import as_frame, decode
from bosco.cli.errors import InputError, in_terms_of_options
from bosco.cli.files.grid import ROW
from bosco.cli.files.opening import without_skipped
from bosco.cli.files.parquet import ParquetTable, RowRange, is_parquet, open_parquet
from bosco.cli.fitting.preparing import Dataset, prepare
from bosco.cli.fitting.structure import is_coarse
from bosco.cli.fitting.training import Trained, check_task, new_forest, predicted_values
from bosco.cli.settings import ColumnSettings, FileSettings, ModelSettings
from bosco.cli.terminal import notice, progress, shows_progress
from bosco.data import Column, EncodedTable, Notation
from bosco.data.cells import Cells
from bosco.data.encoding import encode
from bosco.data.spelling import LEVEL_GAPS, trimmed
from bosco.table import counted

MOST_CELLS_IN_MEMORY = 1 << 25  # 256 MiB as float64
FEWEST_SCORED_ROWS = 20
HELD_SHARE, MOST_HELD_ROWS, MOST_HELD_CELLS = 0.2, 100_000, 1 << 23

Part: TypeAlias = tuple[RowRange, np.ndarray]  # with the numbers of its held-out rows


def table_to_shard(path: Path, settings: ModelSettings) -> ParquetTable | None:
    """None if the table is to be read whole."""
    if not (path.is_dir() or ((settings.scheduler or settings.shard_rows) and is_parquet(path))):
        if settings.shard_rows:
            raise InputError(f"--shard-rows needs Parquet, and {path} is neither such a file nor a folder.")
        return None
    table = open_parquet(path)
    if not settings.shard_rows and table.n_rows * len(table.header) <= MOST_CELLS_IN_MEMORY:
        return None
    if settings.family != "forest" or settings.tune:
        raise InputError(
            f"{path} is fitted in shards, which only a forest with no --tune can be. Leave out "
            f"{'--tune' if settings.tune else '--model'}, or use a sample of the rows in one file."
        )
    return table


def train_on_shards(
    table: ParquetTable, files: FileSettings, choices: ColumnSettings, settings: ModelSettings
) -> tuple[Dataset, Trained]:
    """The dataset that is returned has only the held-out rows."""
    with bosco.dask.connect(settings.scheduler) as client:
        import dask.bag as db  # after `bosco.dask`, which says what to install
        import dask.dataframe as dd

        held = _choose_held(table, settings.seed)
        data = _prepare_held(table, held, files, choices)
        check_task(data.task, settings)
        schema, written = data.X.schema, dict(zip(data.notes.names, table.header, strict=True))
        columns = {
            written[one.name]: one for one in (*map(schema.column, range(schema.n_columns)), data.target)
        }
        reading = _Reading(files, choices.not_missing, columns, data.y.dtype)
        parts = [
            (one, held[slice(*np.searchsorted(held, [one.rows.start, one.rows.stop]))])
            for one in table.ranges
        ]
        held_rows = as_frame(data.X).hstack([data.y.alias(data.target.name)])
        hashes, inverse, n_held = np.unique(_hashes(held_rows), return_inverse=True, return_counts=True)
        tallies = db.from_sequence(parts, partition_size=1).map(reading.tally, hashes)
        n_fitted, n_blank, copies = client.compute(tallies.fold(_Tally.plus)).result()
        frame = dd.from_map(reading.read, parts, meta=held_rows.clear().to_pandas(), enforce_metadata=False)
        forest = new_forest(data.task, settings)
        with in_terms_of_options():
            X, y = frame[held_rows.columns[:-1]], frame[data.target.name]
            bosco.dask.fit(forest, X, y, client, shard_rows=settings.shard_rows, progress=shows_progress())
    if n_blank:
        notice(f"Set aside {counted(n_blank, 'more row')} with no {data.target.name!r}.")
    notice(
        f"Each tree grew on one of {counted(forest.n_shards_, 'shard')} of {counted(n_fitted, 'row')}. The "
        f"account of the columns and the score come from the {len(data.y):,} others, which were held out."
    )
    n_blank += data.rows_without_target
    for estimator in (forest, *forest.estimators_):
        estimator._model = replace(
            estimator._model, schema=replace(forest._model.schema, notations=schema.notations)
        )
    X = EncodedTable(forest._model.schema, forest._model.encode(held_rows))
    data = replace(
        data, X=X, rows_elsewhere=n_fitted, rows_without_target=n_blank, copies=(n_held + copies)[inverse]
    )
    # Some tree has seen a row that has a copy in the shards, unless rows are equal by nature.
    rows = np.flatnonzero((copies[inverse] == 0) | is_coarse(X.matrix))
    if len(rows) < FEWEST_SCORED_ROWS:
        rows = np.arange(len(data.y))
    elif len(rows) < len(data.y):
        n_copied = counted(len(data.y) - len(rows), "held-out row")
        notice(f"The score leaves out {n_copied} with a copy in the shards.")
        data = replace(data, copies=None)
    return data, Trained(forest, rows, predicted_values(forest, X[rows], forest), "held-out rows")


def _choose_held(table: ParquetTable, seed: int) -> np.ndarray:
    """The sorted numbers of the rows to hold out, counted from 1."""
    n_held = min(int(HELD_SHARE * table.n_rows), MOST_HELD_ROWS, MOST_HELD_CELLS // len(table.header))
    return 1 + np.sort(np.random.default_rng(seed).choice(table.n_rows, n_held, replace=False))


def _prepare_held(
    table: ParquetTable, held: np.ndarray, files: FileSettings, choices: ColumnSettings
) -> Dataset:
    with progress("Holding out rows") as advance:
        frames = (frame.filter(np.isin(frame[ROW].to_numpy(), held)) for frame in table.frames(advance))
        cells = without_skipped(table.source(frames), files).whole()
    source = table.source(iter([cells]))
    data, given = prepare(table.path, files, choices, source), source.columns(cells)
    # In a sample, a column of row ids is not consecutive, so find it by comparing it with the rows' numbers.
    counters = [
        name
        for name in data.X.schema.names or ()
        if data.verdicts[name] == Verdict("number")
        and given[name].dtype.is_numeric()
        and (cells[ROW].cast(pl.Float64) - given[name].cast(pl.Float64)).unique().to_list() in ([0], [1])
    ]
    return data.without(counters, Verdict("ignored", "a row id"))


def _hashes(rows: pl.DataFrame) -> np.ndarray:
    """Equal for equal rows, in whichever process they were read."""
    return pl.DataFrame([cells.alias(str(at)) for at, cells in enumerate(rows)]).hash_rows().to_numpy()


class _Tally(NamedTuple):
    """Counts over the rows that are not held out."""

    n_fitted: int
    n_blank: int  # with no target
    copies: np.ndarray  # of each different held-out row

    def plus(self, other: "_Tally") -> "_Tally":
        return _Tally(*map(operator.add, self, other))


@dataclass(frozen=True)
class _Reading:
    """How a worker reads the rows that are not held out: in the same way as those that are."""

    settings: FileSettings
    not_missing: tuple[str, ...]
    columns: dict[str, Column]  # by their names in the file, with the target last
    target_dtype: pl.DataType

    def tally(self, part: Part, held_hashes: np.ndarray) -> _Tally:
        """`held_hashes` are distinct and in order."""
        values, n_blank = self._values(*part)
        hashes = np.sort(_hashes(values))
        copies = hashes.searchsorted(held_hashes, "right") - hashes.searchsorted(held_hashes)
        return _Tally(values.height, n_blank, copies)

    def read(self, part: Part) -> Any:
        return self._values(*part)[0].to_pandas()

    def _values(self, row_range: RowRange, held: np.ndarray) -> tuple[pl.DataFrame, int]:
        """The rows that have a target, and the number of those that have none."""
        batch, columns = row_range.read(list(self.columns)), list(self.columns.values())
        batch = batch.filter(~np.isin(batch[ROW].to_numpy(), [*held, *self.settings.skip_rows]))
        y = self._read(batch[:, [0, -1]], columns[-1:])[0]
        values = self._read(batch[:, :-1].filter(y.is_not_null()), columns[:-1])
        y = y.drop_nulls()
        if self.target_dtype == pl.Int64 and (y % 1 == 0).all():
            y = y.cast(pl.Int64)
        return pl.DataFrame(
            dict(zip((column.name for column in columns), [*values, y], strict=True))
        ), batch.height - len(y)

    def _read(self, batch: pl.DataFrame, columns: list[Column]) -> list[pl.Series]:
        if batch.is_empty():
            return [decode(column, np.empty(0)) for column in columns]
        kinds = {column.name: column.kind for column in columns}
        reader = ColumnReader(
            self.settings, None, {column.name: column.notation or Notation() for column in columns}
        )
        given = dict(zip(kinds, batch.get_columns()[1:], strict=True))
        cells = reader.read(reader.open(given, kinds), kinds, batch[ROW])
        return [self._decoded(column, cells[column.name]) for column in columns]

    def _decoded(self, column: Column, cells: Cells) -> pl.Series:
        """A level that the held-out rows lack is a level all the same."""
        if column.levels:
            gaps = LEVEL_GAPS.difference(self.not_missing).union(self.settings.missing)
            new = {trimmed(cell) for cell in cells.levels or () if np.isnan(column.spellings.position(cell))}
            column = replace(column, levels=(*column.levels, *(new - gaps)))
        return decode(column, encode(cells, column))
