import pytest

from bosco.cli.errors import InputError


def test_a_no_break_space_does_not_make_a_second_level(dataset):
    data = dataset("town,y\n" + "New York,a b\nNew\xa0York,a\xa0b\nLe\xa0Mans,c\n" * 3)
    assert data.X["town"].head(3).to_list() == ["New York", "New York", "Le\xa0Mans"]
    assert data.y.head(3).to_list() == ["a b", "a b", "c"]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["Lyon"] * 9 + ["LYON", "Paris"], {"Lyon", "Paris"}),
        (["Male", "male", "Male", "female"], {"Male", "female"}),
        (["NY"] * 20 + ["ny", "CA"], {"NY", "CA"}),
        (["AA", "Aa", "aa"], {"AA", "Aa", "aa"}),
    ],
)
def test_case_counts_only_in_codes(dataset, cells, levels):
    assert set(dataset("x,y\n" + "".join(f"{cell},a\n{cell},b\n" for cell in cells)).X["x"]) == levels


def targets(labels):
    return "x,y\n" + "".join(f"{row},{label}\n" for row, label in enumerate(labels)) * 5


def test_classes_are_their_text(dataset):
    labels = ["038.1", "38.1", "250.1", "250.10", "250.0", "250"]
    assert dataset(targets(labels), task="classification").y.to_list() == labels * 5


def test_na_among_codes_is_a_class_or_needs_a_choice(dataset):
    assert set(dataset(targets(["NA", "SA", "OC"])).y) == {"NA", "SA", "OC"}
    content = targets(["NY", "NA", "CA"])
    with pytest.raises(InputError, match=r"row 3.*--not-missing NA.*--missing NA"):
        dataset(content)
    assert (len(dataset(content, not_missing=("NA",)).y), len(dataset(content, missing=("NA",)).y)) == (
        15,
        10,
    )
