"""From the matrix's numbers back to the user's values."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from bosco.data import Column


@pytest.mark.parametrize(
    ("column", "number", "value"),
    [
        (Column("c"), np.nan, None),
        (Column("c", "boolean"), 0.5, False),
        (Column("c", "ordered", ("low", "high")), 0.5, "low"),
        (Column("c", "date"), -0.5, date(1969, 12, 31)),
        (Column("c", "date"), np.inf, np.inf),
        (Column("c", "duration"), 1.5, timedelta(microseconds=1)),
        (
            Column("c", "datetime", (), "Asia/Tokyo"),
            0,
            datetime(1970, 1, 1, 9, tzinfo=ZoneInfo("Asia/Tokyo")),
        ),
    ],
)
def test_decode_rounds_down(column, number, value):
    assert str(column.decode(number)) == str(value)


def test_no_such_level():
    with pytest.raises(ValueError, match="none is at -1"):
        Column("c", "category", ("a",)).decode(-1)
