from pathlib import Path

import pytest

from bosco.cli.errors import InputError
from bosco.cli.files.destinations import check_destinations


def test_an_input_is_known_under_any_name(write):
    data = write("a")
    Path("soft.csv").symlink_to(data)
    Path("hard.csv").hardlink_to(data)
    for name in (data.resolve(), "soft.csv", "hard.csv"):
        with pytest.raises(InputError, match="would overwrite"):
            check_destinations([Path(name)], [data])


@pytest.mark.parametrize(
    "line",
    [
        "fit students.csv -t passed -o mine.csv",
        "fit students.csv -t passed -o mine.docx",
        "fit students.csv -t passed --report mine.xlsx",
        "export students.bosco --to sql -o mine.csv",
        "export students.bosco --to json -o mine.bosco",
    ],
)
def test_an_output_does_not_replace_a_file_of_another_kind(run, write, students, line):
    mine = write("mine", line.split()[-1])
    assert "would overwrite" in run(line, 1).err
    assert mine.read_text() == "mine"


def test_a_model_replaces_a_model_of_any_name(run, students):
    run("fit students.csv -t passed --trees 10 -o model")
    assert "earlier" in run("fit students.csv -t passed --trees 10 -o model").err
