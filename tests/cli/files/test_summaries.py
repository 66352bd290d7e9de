"""Totals and averages are known by their figures."""

import json
from pathlib import Path

import numpy as np
import pytest

from bosco.cli.errors import InputError
from bosco.cli.files import text
from bosco.cli.files.grid import ROW
from bosco.cli.files.opening import open_source
from bosco.cli.settings import FileSettings

RANDOM = np.random.default_rng(0)
GROUPS = {name: RANDOM.integers(10, 900, (8, 2)) for name in ("north", "south", "east")}
ALL = np.concatenate(list(GROUPS.values()))


def line(label, figures):
    return ",".join([label, *(f"{round(figure, 2):g}" for figure in figures)]) + "\n"


def table(after_group=lambda name, rows: "", end=""):
    body = (
        "".join(line(name, row) for row in rows) + after_group(name, rows) for name, rows in GROUPS.items()
    )
    return "region,units,y\n" + "".join(body) + end


@pytest.fixture(params=[10**6, 40])
def kept(request, write, monkeypatch):
    """The figures of the rows that are data, in one batch or in many."""
    monkeypatch.setattr(text, "BATCH_CHARACTERS", request.param)

    def read(content, **settings):
        frame = open_source(write(content), FileSettings(**settings)).whole().drop(ROW)
        return frame[:, 1:].cast(float).to_numpy().tolist()

    return read


@pytest.mark.parametrize(
    "end",
    [
        line("Total", ALL.sum(0)) + ",,\nSource: made up,,\n",
        line("Total", ALL.sum(0)) + line("Average", ALL.mean(0)) + line("Max", ALL.max(0)),
        line("Mean:", ALL.mean(0).round()),
        line("", ALL.sum(0)),
        line("Yhteensä", ALL.sum(0)) + line("Keskiarvo", ALL.mean(0)),
        line("Grand Total", [24, ALL[:, 1].sum()]),
        line("Overall", ALL.mean(0)),
        "Total,,\n",
    ],
)
def test_rows_under_the_table(kept, end):
    assert kept(table(end=end)) == ALL.tolist()


@pytest.mark.parametrize("label", ["{} Total", "Subtotal", "Total {}", "All of {}", ""])
def test_subtotals_and_their_total(kept, label):
    content = table(lambda name, rows: line(label.format(name), rows.sum(0)), line("All", ALL.sum(0)))
    assert kept(content) == ALL.tolist()


def test_statistics_above_a_summary(write):
    end = line("Min", ALL.min(0)) + line("Max", ALL.max(0)) + line("Total", ALL.sum(0))
    assert open_source(write(table(end=end)), FileSettings()).whole().height == len(ALL)


def test_totals_with_units_and_decimal_commas(dataset):
    rows = [f"a;{value},50 €;{value % 2}\n" for value in range(100, 130)]
    assert len(dataset("k;x;y\n" + "".join(rows) + "Summe;3.450,00 €;15\n").y) == 30


@pytest.mark.parametrize("label", ["Average", "Total", "Total Recall"])
def test_a_level_that_sounds_like_a_summary_is_data(kept, label):
    rows = np.random.default_rng(1).integers(1, 6, (300, 2))
    labels = [label if row % 3 == 2 else "Good" for row in range(len(rows))]
    assert kept("grade,x,y\n" + "".join(map(line, labels, rows))) == rows.tolist()
    assert len(kept(table(end=line(label, [400, 500])))) == len(ALL) + 1


@pytest.mark.parametrize("low", [-1, -3, 0])
@pytest.mark.parametrize("labels", [["x"], ["Scope", "Total hip", "Total knee"], ["Min", "Average", "Max"]])
def test_ordinary_rows_are_never_taken_for_summaries(write, low, labels):
    for seed in range(10):
        random = np.random.default_rng(seed)
        rows = map(line, random.choice(labels, 60), random.integers(low, 2 - low, (60, 2 + seed % 2)))
        assert open_source(write("".join(rows)), FileSettings(header=0)).whole().height == 60


def test_unlabelled_subtotals_of_small_groups(kept):
    groups = np.split(ALL, [2, 5, 7, 10, 12, 15, 18, 21])
    content = "".join("".join(line("a", row) for row in rows) + line("", rows.sum(0)) for rows in groups)
    assert kept("k,x,y\n" + content) == ALL.tolist()


@pytest.mark.parametrize("label", ["Total", "Total sales"])
def test_a_total_that_is_no_sum_needs_a_choice(kept, label):
    content = table(end=line(label, ALL.sum(0) * 2))
    with pytest.raises(InputError, match=r"Row 26 .* 'Total.*--skip-rows 26.*--keep-rows 26"):
        kept(content)
    assert kept(content, skip_rows=(26,)) == ALL.tolist()
    assert len(kept(content, keep_rows=(26,))) == len(ALL) + 1


def test_predict_answers_a_last_row_whose_level_the_model_knows(run, write):
    write("grade,x,y\n" + "Good,1,a\nAverage,3,b\nPoor,5,c\n" * 10)
    run("fit table.csv -t y --model tree -o m")
    write("grade,x\nGood,1\nPoor,5\nAverage,3\n", "new.csv")
    assert run("predict m new.csv").out.splitlines()[-1].startswith("Average,3,b,")


def test_every_row_that_is_set_aside_is_named_everywhere(run, write):
    write("Sales\n" + table(end="east,5,\nwest,6,7\n" + line("Total", ALL.sum(0) + np.array([5, 0]))))
    outcome = run("fit table.csv -t y --trees 9 --json --report page.html --skip-rows 28")
    assert sorted(json.loads(outcome.out)["rows_set_aside"].values()) == [[1], [27], [28], [29]]
    for told in (outcome.err, Path("page.html").read_text("utf-8").replace("&#39;", "'")):
        assert all(words in told for words in ("row 1 ('Sales')", "no 'y': row 27", "row 29 ('Total')"))
