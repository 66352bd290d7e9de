import shlex
import sys
import warnings
from collections import namedtuple
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from bosco.cli.columns.tables import as_frame
from bosco.cli.fitting.preparing import prepare
from bosco.cli.main import main
from bosco.cli.settings import ColumnSettings, FileSettings

Outcome = namedtuple("Outcome", "status out err")
STUDENTS = Path(__file__).parents[2] / "examples" / "students.csv"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write():
    def write_file(content, name="table.csv"):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Path(name)

    return write_file


@pytest.fixture
def students(write):
    return write(STUDENTS.read_bytes(), "students.csv")


@pytest.fixture
def dataset(write):
    """Prepare a file, or the content of one, with the target `y`. X comes as a frame."""

    def read(content, target="y", task=None, kinds=None, not_missing=(), **settings):
        path = content if isinstance(content, Path) else write(content)
        data = prepare(path, FileSettings(**settings), ColumnSettings(target, task, kinds or {}, not_missing))
        days = [column.name for _, column in data.X.schema.described if column.kind == "date"]
        return replace(data, X=as_frame(data.X).cast(dict.fromkeys(days, pl.Date)))

    return read


@pytest.fixture
def run(capsys, monkeypatch):
    """Run a command line in this process, and check its exit status."""

    def run_command(line, status=0):
        monkeypatch.setattr(sys, "argv", ["bosco", *shlex.split(line)])
        with warnings.catch_warnings(), pytest.raises(SystemExit) as ending:
            main()
        outcome = Outcome(ending.value.code, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run_command


@pytest.fixture
def fit_on(run, write):
    """Fit the tree `m` on table.csv, in which any one of a code, a date and a number tells the class."""

    def fit(*ignored):
        write("zip;day;x;y\n" + "007;13/01/2024;1,5;a\n7;13/06/2024;2,5;b\n" * 10)
        run("fit table.csv -t y --model tree -o m" + "".join(f" --ignore {name}" for name in ignored))

    return fit
