"""From a path to a `Source`: which format the file has, and which of its rows are the table."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import polars as pl

from bosco.cli.errors import InputError
from bosco.cli.files.grid import ROW, Grid
from bosco.cli.files.layout import column_names, find_layout
from bosco.cli.files.parquet import is_parquet, open_parquet
from bosco.cli.files.source import Source
from bosco.cli.settings import FileSettings
from bosco.cli.terminal import notice
from bosco.table import counted

WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
TOTAL = r"(?i)^\s*((grand )?totals?|sum|summe|gesamt|totale|totaal|average|mean):?\s*$"


def open_source(
    path: Path,
    settings: FileSettings,
    expected: Collection[str] = (),
    on_progress: Callable[[float], None] = lambda share: None,
) -> Source:
    """`expected` are names that the header should hold. `on_progress` is told the share read so far."""
    if path.is_dir() or is_parquet(path):
        table = open_parquet(path)
        return table.source(settings, table.frames(on_progress))
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file.")
    with path.open("rb") as file:
        start = file.read(4)
    if not start:
        raise InputError(f"{path} is empty.")
    if start in WORKBOOK_STARTS:
        from bosco.cli.files.workbook import open_workbook

        grid = open_workbook(path, settings, expected)
    else:
        from bosco.cli.files.text import open_text

        grid = open_text(path, settings, on_progress)
    return _table_in(grid, path, settings, expected)


def _table_in(grid: Grid, path: Path, settings: FileSettings, expected: Collection[str]) -> Source:
    head = [[] if row in settings.skip_rows else cells for row, cells in enumerate(grid.head, 1)]
    if not any(cell.strip() for cells in head for cell in cells):
        raise InputError(f"{path} is empty.")
    layout = find_layout(head, settings.header, expected)
    if layout.passed_over and not settings.header:
        notice(
            f"Passed over {counted(len(layout.passed_over), 'row')} above the table in {path}. "
            "If that is wrong, name the header's row with --header."
        )
    frames = _without_totals(map(_without_blanks, grid.below(layout.rows_above, layout.width)), path)
    names = column_names(layout.header or [""] * layout.width)
    header = "no header" if layout.header is None else f"header in row {layout.rows_above}"
    description = f"{grid.description}, {header}"
    return Source(
        path, description, names, layout.header, grid.separator, frames, settings.skip_rows, grid.is_marked
    )


def _without_blanks(frame: pl.DataFrame) -> pl.DataFrame:
    """Narrows down the rows column by column: most tables need a look at the first only."""
    blank = frame
    for name in frame.columns[1:]:
        cells = blank[name]
        is_blank = (
            cells.str.strip_chars().fill_null("") == "" if cells.dtype == pl.String else cells.is_null()
        )
        if not is_blank.any():
            return frame
        blank = blank.filter(is_blank)
    return frame.filter(~pl.col(ROW).is_in(blank[ROW].implode()))


def _without_totals(frames: Iterator[pl.DataFrame], path: Path) -> Iterator[pl.DataFrame]:
    frames = (frame for frame in frames if frame.height)
    last = next(frames, None)
    if last is None:
        return
    for frame in frames:
        yield last
        last = frame
    label = next(cells for cells in last.drop(ROW) if cells[-1] not in (None, ""))
    is_total = label.cast(pl.String).str.contains(TOTAL)
    if is_total[-1] and is_total.sum() == 1:
        notice(f"Set aside row {last[ROW][-1]} of {path}, the last, which is labelled {label[-1]!r}.")
        last = last.head(-1)
    yield last
