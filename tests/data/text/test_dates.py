from datetime import datetime, timedelta

import polars as pl
import pytest

from bosco.data import Column
from bosco.data.text.dates import ORDERS, parse_dates, parse_durations


def readings(text):
    return {
        Column("", "datetime").decode(parse_dates(pl.Series([text]), order).item()) for order in ORDERS
    } - {None}


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/2024",
        "31.01.2024",
        "31/01/24",
        "31 Jan 2024",
        "31-JAN-24",
        "January 31st, 2024",
        "31st January 2024",
        "Wednesday, January 31, 2024",
        "Wed 31/01/2024",
        "31JAN2024",
        "20240131",
        "45322",
    ],
)
def test_spellings_of_one_day(text):
    assert readings(text) == {datetime(2024, 1, 31)}


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31 15:30",
        "2024-01-31T15:30:00.000Z",
        "2024-01-31T17:30:00+02:00",
        "2024-01-31 10:00-0530",
        "1/31/2024 3:30 PM",
    ],
)
def test_spellings_of_one_moment(text):
    assert readings(text) == {datetime(2024, 1, 31, 15, 30)}


@pytest.mark.parametrize("text", ["2024-03", "Mar 2024", "March-2024", "03/2024", "2024/03"])
def test_a_month_is_its_first_day(text):
    assert readings(text) == {datetime(2024, 3, 1)}


@pytest.mark.parametrize("text", ["1.2.10", "31/02/2024", "2024-01-31 25:00", "Room 12 34", "555-12-3456"])
def test_what_is_no_date(text):
    assert readings(text) == set()


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("18:30", 18.5),
        ("6:30:00 pm", 18.5),
        ("12:30 AM", 0.5),
        ("45:00", 45),
        ("-1:30:00", -1.5),
        ("1 day, 21:00:00", 45),
        ("1 days 21:00:00", 45),
        ("-1 days +23:00:00", -1),
        ("13:00 pm", None),
        ("1:60", None),
    ],
)
def test_times_of_day_and_durations(text, hours):
    found = Column("", "duration").decode(parse_durations(pl.Series([text])).item())
    assert found == (hours and timedelta(hours=hours))


def test_years_of_two_digits_run_from_1950_to_2049():
    assert [readings(f"30 Sept {year}") for year in (49, 50, 68)] == [
        {datetime(year, 9, 30)} for year in (2049, 1950, 1968)
    ]
