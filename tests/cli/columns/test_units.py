import pytest

from bosco.cli.errors import InputError


def table(cells):
    return "x,y\n" + "".join(f'"{cell}",{"ab"[row % 2]}\n' for row, cell in enumerate(cells * 10))


@pytest.mark.parametrize(
    "form", ["USD {}", "{} EUR", "R$ {}", "{} kr", "{}kg", "{} m", "{} °C", "{}\N{ZERO WIDTH SPACE}"]
)
def test_numbers_with_one_unit_are_numbers(dataset, form):
    assert dataset(table([form.format("1.5"), form.format("20")])).X["x"][:2].to_list() == [1.5, 20]


@pytest.mark.parametrize("cells", [["$5", "€5"], ["5%", "7"], ["1 kg", "500 g"]])
def test_two_units_in_a_column_are_refused(dataset, cells):
    with pytest.raises(InputError, match=f"row 3, column 'x' holds '{cells[1]}'.*--category x"):
        dataset(table(cells))


@pytest.mark.parametrize(
    ("trained", "new", "is_alike"),
    [
        (["5%", "40%"], "5", False),
        (["5", "40"], "40%", False),
        (["$5", "$40"], "€40", False),
        (["5 kg", "40 kg"], "40 lb", False),
        (["5%", "40%"], "0.4", True),
        (["0.05", "0.4"], "40%", True),
        (["$5", "$40"], "40", True),
        (["5", "40"], "$40", True),
    ],
)
def test_new_rows_must_be_on_the_scale_of_training(run, write, trained, new, is_alike):
    write(table(trained))
    run("fit table.csv -t y --model tree")
    write(f"id,x\np,{new}\n", "new.csv")
    outcome = run("predict table.bosco new.csv", 0 if is_alike else 1)
    assert f"p,{new},b," in outcome.out if is_alike else f"holds '{new}', but the model" in outcome.err
