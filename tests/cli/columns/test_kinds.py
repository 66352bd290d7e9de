import pytest

ROWS = range(60)


@pytest.mark.parametrize(
    ("name", "cells", "kind", "reason"),
    [
        ("n", [row + 1 for row in ROWS], "ignored", "row id"),
        ("CustomerID", [7 * row + 100 for row in ROWS], "ignored", "row id"),
        ("paid", [7 * row + 100 for row in ROWS], "number", ""),
        ("year", [1950 + row for row in ROWS], "number", ""),
        ("code", [f"c{row}" for row in ROWS], "ignored", "name or id"),
        ("remark", [f"it was seen on day {row}" if row < 8 else "" for row in ROWS], "ignored", "free text"),
        ("answer", [f"I agree with statement {row % 5} fully" for row in ROWS], "category", ""),
        ("nothing", ["NA" for _ in ROWS], "ignored", "empty"),
        ("zip", [f"0{row % 3}501" for row in ROWS], "category", "codes"),
        ("card", [f"900719925474099{row % 3}1" for row in ROWS], "category", "codes"),
        ("well", [("1E5", "2E3", "10E4", "")[row % 4] for row in ROWS], "category", "codes, such as '10E4'"),
        ("lot", [f"{row % 15}E{row % 3}00" if row else "3A1" for row in ROWS], "category", "codes"),
        ("dose", [("1E5", "2E3", "500")[row % 3] for row in ROWS], "number", ""),
        ("rate", [("1E+05", "2E-03")[row % 2] for row in ROWS], "number", ""),
        ("steps", [("1e5", "2e3")[row % 2] for row in ROWS], "number", ""),
        ("doors", [("2", "3", "4", "5more")[row % 4] for row in ROWS], "category", "mixed"),
        ("flag", [("True", "FALSE", "")[row % 3] for row in ROWS], "boolean", ""),
        ("tag", [f"{row % 9 + 1}. März 2024" for row in ROWS], "category", "not read as a date"),
        ("sales", [f"${row}K" for row in ROWS], "ignored", "numbers joined to text"),
        ("clock", [f"{row % 24}:30" for row in ROWS], "duration", ""),
    ],
)
def test_what_a_column_is_taken_for(dataset, name, cells, kind, reason):
    content = f"{name},x,y\n" + "".join(f"{cell},{row % 7},{row % 2}\n" for row, cell in enumerate(cells))
    verdict = dataset(content).verdicts[name]
    assert verdict.kind == kind
    assert reason in verdict.reason if reason else not verdict.reason
