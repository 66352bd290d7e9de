"""Values in the plainest type that holds them: 3 and not 3.0, a day and not its midnight."""

import polars as pl


def narrow_to_integers(values: pl.Series) -> pl.Series:
    is_whole = values.dtype == pl.Float64 and ((values % 1 == 0) & (values.abs() < 2**53)).all()
    return values.cast(pl.Int64) if is_whole else values


def narrow_to_days(values: pl.Series) -> pl.Series:
    is_days = values.dtype == pl.Datetime and (values.dt.truncate("1d") == values).all()
    return values.dt.date() if is_days else values
