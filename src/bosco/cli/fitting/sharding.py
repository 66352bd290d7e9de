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
from bosco.cli.columns.narrowing import narrow_to_integers
from bosco.cli.columns.reader import CellKind, ColumnReader
from bosco.cli.errors import InputError, in_terms_of_options
from bosco.cli.files.grid import ROW
from bosco.cli.files.parquet import ParquetTable, RowRange, is_parquet, open_parquet
from bosco.cli.fitting.preparing import Dataset, as_text_labels, prepare
from bosco.cli.fitting.training import Trained, check_task, new_forest
from bosco.cli.settings import ColumnSettings, FileSettings, ModelSettings
from bosco.cli.terminal import notice, progress, shows_progress
from bosco.data import spelling_unchecked
from bosco.table import counted

MOST_CELLS_IN_MEMORY = 1 << 25  # 256 MiB as float64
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
        reading = _Reading.like(data, files)
        parts = [
            (one, held[slice(*np.searchsorted(held, [one.rows.start, one.rows.stop]))])
            for one in table.ranges
        ]
        held_rows = data.X.with_columns(data.y)
        hashes, inverse, n_held = np.unique(_hashes(held_rows), return_inverse=True, return_counts=True)
        tallies = db.from_sequence(parts, partition_size=1).map(reading.tally, hashes)
        n_fitted, n_blank, copies = client.compute(tallies.fold(_Tally.plus)).result()
        frame = dd.from_map(reading.read, parts, meta=held_rows.clear().to_pandas(), enforce_metadata=False)
        forest = new_forest(data.task, settings)
        with in_terms_of_options():
            X, y = frame[data.X.columns], frame[data.y.name]
            bosco.dask.fit(forest, X, y, client, shard_rows=settings.shard_rows, progress=shows_progress())
    if n_blank:
        notice(f"Set aside {counted(n_blank, 'more row')} with no {data.y.name!r}.")
    notice(
        f"Each tree grew on one of {counted(forest.n_shards_, 'shard')} of {counted(n_fitted, 'row')}. The "
        f"account of the columns and the score come from the {len(data.y):,} others, which were held out."
    )
    n_blank += data.rows_without_target
    data = replace(
        data, rows_elsewhere=n_fitted, rows_without_target=n_blank, copies=(n_held + copies)[inverse]
    )
    with spelling_unchecked():
        predicted = forest.predict(data.X)
    return data, Trained(forest, data.y.to_numpy(), predicted, "held-out rows", {})


def _choose_held(table: ParquetTable, seed: int) -> np.ndarray:
    """The sorted numbers of the rows to hold out, counted from 1."""
    n_held = min(int(HELD_SHARE * table.n_rows), MOST_HELD_ROWS, MOST_HELD_CELLS // len(table.header))
    return 1 + np.sort(np.random.default_rng(seed).choice(table.n_rows, n_held, replace=False))


def _prepare_held(
    table: ParquetTable, held: np.ndarray, files: FileSettings, choices: ColumnSettings
) -> Dataset:
    with progress("Holding out rows") as advance:
        is_held = pl.col(ROW).cast(pl.Int64).is_in(pl.Series(held).implode())
        frames = (frame.filter(is_held) for frame in table.frames(advance))
        cells = table.source(files, frames).whole()
    data = prepare(table.path, files, choices, table.source(files, iter([cells])))
    # In a sample, a column of row ids is not consecutive, so find it by comparing it with the rows' numbers.
    counters = [
        name
        for name in data.X.columns
        if data.verdicts[name] == Verdict("number")
        and cells[name].dtype.is_numeric()
        and (cells[ROW].cast(pl.Float64) - cells[name].cast(pl.Float64)).unique().to_list() in ([0], [1])
    ]
    if len(counters) < data.X.width:
        verdicts = data.verdicts | dict.fromkeys(counters, Verdict("ignored", "a row id"))
        data = replace(data, X=data.X.drop(pl.selectors.by_name(counters)), verdicts=verdicts)
    return data


def _hashes(rows: pl.DataFrame) -> np.ndarray:
    """Equal for equal rows, in whichever process they were read and however narrow their types."""
    wide = rows.cast({pl.Date: pl.Datetime("us"), pl.Int64: pl.Float64})
    return wide.hash_rows().to_numpy()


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

    reader: ColumnReader
    kinds: dict[str, CellKind]
    target: pl.Series  # with no rows: its name and type

    @classmethod
    def like(cls, data: Dataset, files: FileSettings) -> "_Reading":
        kinds = {name: one.kind for name, one in data.verdicts.items() if one.kind != "ignored"}
        # Whether "NA" is a gap must not vary from one range of rows to the next.
        levels: dict[str, Any] = {
            values.name: values.filter(values == "NA").head(1).to_list()
            for values in (*data.X, data.y)
            if values.dtype == pl.String
        }
        reader = ColumnReader(
            files, trained=data.notes.spellings, known_levels=levels, trained_units=data.notes.units
        )
        return cls(reader, kinds | {data.y.name: data.target_kind}, data.y.clear())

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
        cells = row_range.read(list(self.kinds))
        cells = cells.filter(~np.isin(cells[ROW].to_numpy(), [*held, *self.reader.settings.skip_rows]))
        is_gap = self.reader.gaps(cells[self.target.name], self.kinds[self.target.name])
        values = replace(self.reader, spellings={}).read(cells.filter(~is_gap), self.kinds)
        y = values[self.target.name]
        if self.target.dtype == pl.String:
            y = as_text_labels(y)
        elif self.target.dtype == pl.Int64:
            y = narrow_to_integers(y)
        return values.with_columns(y), int(is_gap.sum())
