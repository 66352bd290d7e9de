import pytest

from bosco.cli.errors import InputError


def table(targets):
    return "id,x,y\n" + "".join(f"{row},{row % 7},{target}\n" for row, target in enumerate(targets))


@pytest.mark.parametrize(
    ("targets", "asked", "task", "first"),
    [
        (["a", "b"] * 10, None, "classification", "a"),
        (["1.0", "0"] * 10, None, "classification", 1),
        (["1", "0"] * 10, "regression", "regression", 1.0),
        ([0.5, 1.5] * 10, None, "regression", 0.5),
        ([0.5, 1.5] * 10, "classification", "classification", "0.5"),
        (list(range(15)) * 2, None, "regression", 0.0),
    ],
)
def test_the_task(dataset, targets, asked, task, first):
    data = dataset(table(targets), task=asked)
    assert (data.task, data.y[0], type(data.y[0])) == (task, first, type(first))


def test_rows_with_no_target_are_set_aside_and_told(dataset, capsys):
    data = dataset(table([1.5, "", 2.5, "?", 3.5, -9, 4.5]), missing=("-9",))
    assert (data.y.to_list(), data.X["x"].to_list()) == ([1.5, 2.5, 3.5, 4.5], [0, 2, 4, 6])
    assert "Set aside 3 rows with no 'y': rows 3, 5, 7." in capsys.readouterr().err


def test_kinds_can_be_stated(dataset):
    data = dataset(table("ab" * 10), kinds={"number": ["ID"], "category": ["x"]})
    assert data.X.row(1) == (1.0, "1")


@pytest.mark.parametrize(
    ("targets", "options", "message"),
    [
        ("ab" * 10, {"target": "idd"}, "Did you mean 'id'"),
        ("ab" * 10, {"kinds": {"ignored": ["id,x"]}}, "No column is left"),
        ("ab" * 10, {"kinds": {"ignored": ["x"], "date": ["x"]}}, "cannot be both"),
        ("ab" * 10, {"task": "regression"}, "'a', which is not a number"),
        ("a" * 10, {}, "in every row"),
        ("ab", {}, "at least 4"),
        ([f"c{row}" for row in range(30)], {}, "too many to be classes"),
        (["2024-01-01", "2024-01-02"] * 3, {}, "holds dates"),
        ([1.5, 2, 3, "inf"], {}, "infinity"),
    ],
)
def test_what_cannot_be_learned_is_refused(dataset, targets, options, message):
    with pytest.raises(InputError, match=message):
        dataset(table(targets), **options)
