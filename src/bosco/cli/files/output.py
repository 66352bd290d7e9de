"""What the writers of tables share: the input's manner, and text for the types that a format lacks."""

from dataclasses import dataclass

import polars as pl

from bosco.cli.files.grid import Originals


@dataclass(frozen=True)
class Style:
    """What the output keeps of the input's manner. Columns go by position."""

    names: list[str]  # all different
    header: list[str]
    separator: str = ","
    decimal_comma: bool = False
    byte_order_mark: bool = False
    numeric: frozenset[int] = frozenset()  # columns of text whose numbers are numbers in a workbook
    n_untyped: int = 0  # the first columns, in which "" is an empty cell
    originals: Originals | None = None


def duration_text(cells: pl.Series) -> pl.Series:
    """In hours, as a spreadsheet shows them: 45:00:00."""
    size = cells.abs()
    rest = (size.dt.total_microseconds() % 3_600_000_000 * 1000).cast(pl.Time).dt.to_string(":%M:%S%.f")
    text = size.dt.total_hours().cast(pl.String) + rest
    return ("-" + text).zip_with((size != cells).fill_null(False), text).alias(cells.name)


def as_flat(cells: pl.Series) -> pl.Series:
    """Types that text files lack, as text."""
    if isinstance(dtype := cells.dtype, pl.String):
        return cells
    if dtype.is_nested() or dtype == pl.Binary:
        return pl.Series(
            cells.name, [cell if cell is None else str(cell) for cell in cells.to_list()], pl.String
        )
    if dtype == pl.Duration:
        return duration_text(cells)
    return cells.cast(pl.String) if dtype in (pl.Categorical, pl.Enum) else cells
