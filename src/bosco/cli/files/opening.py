"""From a path to a `Source`: which format the file has, and which of its rows are the table."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from bosco.cli.errors import InputError
from bosco.cli.files.grid import ROW, Grid
from bosco.cli.files.layout import column_names, find_layout
from bosco.cli.files.omissions import SKIPPED, TITLES
from bosco.cli.files.parquet import is_parquet, open_parquet
from bosco.cli.files.source import Source
from bosco.cli.files.summaries import Sieve
from bosco.cli.settings import FileSettings

WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def open_source(
    path: Path,
    settings: FileSettings,
    expected: Collection[str] = (),
    on_progress: Callable[[float], None] = lambda share: None,
    levels: Collection[object] = (),
) -> Source:
    """`expected` are names that the header should hold, and a row labelled by one of the `levels` is data.

    `on_progress` is told the share read so far.
    """
    if path.is_dir() or is_parquet(path):
        table = open_parquet(path)
        return without_skipped(table.source(table.frames(on_progress)), settings)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file.")
    with path.open("rb") as file:
        start = file.read(4)
    if start in WORKBOOK_STARTS:
        from bosco.cli.files.workbook import open_workbook

        grid = open_workbook(path, settings, expected, on_progress)
    else:
        from bosco.cli.files.text import open_text

        grid = open_text(path, settings, expected, on_progress)
    source = without_skipped(_table_in(grid, path, settings, expected), settings)
    return replace(source, frames=map(Sieve(source, settings, expected, levels).sift, source.batches()))


def without_skipped(source: Source, settings: FileSettings) -> Source:
    if not (rows := settings.skip_rows):
        return source
    frames = (source.omissions.drop(SKIPPED, frame, frame[ROW].is_in(rows)) for frame in source.frames)
    return replace(source, frames=frames)


def _table_in(grid: Grid, path: Path, settings: FileSettings, expected: Collection[str]) -> Source:
    head = [[] if row in settings.skip_rows else cells for row, cells in enumerate(grid.head, 1)]
    if not any(cell.strip() for cells in head for cell in cells):
        raise InputError(f"{path} is empty.")
    layout = find_layout(head, settings.header, expected, grid.merges)
    names, frames = (
        column_names(layout.header or [""] * layout.width),
        grid.below(layout.rows.stop, layout.width),
    )
    rows = " and ".join(str(row + 1) for row in layout.rows)
    header = f"header in row{'s' * (len(layout.rows) > 1)} {rows}" if rows else "no header"
    source = Source(path, f"{grid.description}, {header}", names, layout.header, frames, grid=grid)
    for row, cells in enumerate(grid.head[: layout.rows.start], 1):
        if label := next(filter(str.strip, cells), ""):
            source.omissions.add(SKIPPED if row in settings.skip_rows else TITLES, [row], label)
    return source
