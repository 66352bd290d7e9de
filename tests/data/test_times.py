"""Every unit and type of time lands on one scale."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from bosco.data.times import array_to_microseconds, to_microseconds


@pytest.mark.parametrize("unit", ["Y", "M", "D", "s", "ms", "us", "ns"])
def test_units_agree(unit):
    numbers = array_to_microseconds(np.array(["2024-01-01", "NaT"], f"M8[{unit}]"))
    np.testing.assert_array_equal(numbers, [to_microseconds(date(2024, 1, 1)), np.nan])
    assert numbers[0] == 1_704_067_200e6


def test_nanoseconds_are_fractions():
    assert (
        array_to_microseconds(np.array([-1500], "m8[ns]"))[0] == to_microseconds(pd.Timedelta(-1500)) == -1.5
    )
