from datetime import date

import pytest

from bosco.cli.errors import InputError


def table(*cells, beside="1"):
    return "x;other;y\n" + "".join(f"{cell};{beside};{'ab'[row % 2]}\n" for row, cell in enumerate(cells))


def test_day_and_month_are_not_guessed(dataset):
    content = table("01/01/2024", "01/02/2024", "03/04/2024", "05/06/2024")
    with pytest.raises(InputError, match=r"row 3.*01 February 2024 or 02 January 2024.*--dates dmy"):
        dataset(content)
    assert dataset(content, dates="dmy").X["x"][1] == date(2024, 2, 1)
    assert dataset(content, dates="mdy").X["x"][1] == date(2024, 1, 2)


def test_one_late_cell_or_another_column_settles_the_order(dataset):
    assert dataset(table(*["01/02/2024"] * 3000, "01/13/2024")).X["x"][0] == date(2024, 1, 2)
    assert dataset(table(*["01/02/2024"] * 4, beside="13/01/2024")).X["x"][0] == date(2024, 2, 1)


@pytest.mark.parametrize(("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)])
def test_the_decimal_mark_is_not_guessed(dataset, cell, point, comma):
    cells = [cell, "5", "6", "7"]
    with pytest.raises(InputError, match="--decimal comma"):
        dataset(table(*cells))
    for mark, beside, value in (("point", "0.5", point), ("comma", "0,5", comma)):
        assert dataset(table(*cells), decimal=mark).X["x"][0] == value
        assert dataset(table(*cells, beside=beside)).X["x"][0] == value


def test_between_commas_a_point_is_a_decimal_point(dataset):
    assert dataset(table("1.234", "5", "6", "7").replace(";", ",")).X["x"][0] == 1.234


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1.5", "2.5", "3,5", "4.5"], {}, "row 4.*'3,5'.*not written like"),
        (["13/01/2024", "14/01/2024", "01/15/2024", "16/01/2024"], {}, "row 4.*not written like"),
        (["1", "2", "about 3", "4"], {}, "row 4.*--missing 'about 3'.*--skip-rows 4.*--category x"),
        (["2024-01-01", "2024-02-30", "2024-03-01", "2024-03-02"], {}, "row 3.*not a date"),
        ([*range(20), *["unknown"] * 30], {}, "row 22.*--missing unknown"),
        (["1,5", "2,5", "3,5", "4,5"], {"decimal": "point"}, "row 2.*not a number"),
    ],
)
def test_a_stray_cell_never_turns_a_column_into_categories(dataset, cells, options, message):
    with pytest.raises(InputError, match=message):
        dataset(table(*cells), **options)


def test_the_users_own_marks_of_a_gap(dataset):
    X = dataset(table("-200.0", "-200", "refused", "4"), missing=("-200", "refused")).X
    assert X["x"].to_list() == [None, None, None, 4]


def test_levels_have_one_spelling(dataset):
    X = dataset(table("3.0", " 3", "None", "NA", "?", "more", "more", "more")).X
    assert X["x"].head(5).to_list() == ["3", "3", "None", None, None]
    assert dataset(table("EU", "NA", "SA", "")).X["x"].to_list() == ["EU", "NA", "SA", None]
