import subprocess
import sys
from pathlib import Path

import pytest

COMMANDS = ["fit", "predict", "evaluate", "show", "explain", "export", "warmup"]
START = Path.cwd()  # where a relative PYTHONPATH holds


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bosco", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=START)
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    imported = imported_by("fit", "--help")
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "sklearn", "polars"}


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples(run, command):
    assert f"bosco {command}" in run(f"{command} --help").out.partition("Examples:")[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv -t passed", "absent.csv: No such file"),
        ("fit . -t passed -o m.bosco", "no Parquet files"),
        ("fit students.csv -t pased", "Did you mean 'passed'?"),
        ("fit students.csv -t passed --ignore travle", "Did you mean 'travel'?"),
        ("fit students.csv -t passed -o students.csv", "would overwrite"),
        ("fit students.csv -t passed -o same --report same", "would overwrite"),
        ("fit students.csv -t passed --report absent/page.html", "not a folder"),
        ("fit students.csv -t passed --model tree --tune", "--tune does not apply"),
        ("fit students.csv -t passed --max-features many", "--max-features"),
        ("fit students.csv -t attendance --criterion gini", "--criterion"),
        ("fit students.csv -t attendance --balanced", "--balanced"),
        ("fit students.csv -t passed --encoding klingon", "--encoding"),
        ("fit students.csv -t passed --separator ab", "--separator"),
        ("fit students.csv -t passed --skip-rows two", "--skip-rows"),
        ("show students.csv", "students.csv"),
    ],
)
def test_a_mistake_gets_one_message(run, students, line, message):
    outcome = run(line, status=1)
    assert (outcome.out, outcome.err.count("\n")) == ("", 1)
    assert message in outcome.err
    assert list(students.parent.iterdir()) == [students]


def test_a_plain_file_is_fitted_without_the_imports_that_others_need(write):
    data = write('"x";"y"\n' + '1;"a,b"\n2;"c"\n' * 10).resolve()
    imported = imported_by("fit", data, "-t", "y", "-o", data.with_suffix(".bosco"))
    assert "polars" in imported
    assert not imported & {"tqdm", "openpyxl", "xlsxwriter", "jinja2", "matplotlib", "dask"}
