import pandas as pd
import pytest

import bosco
from lessons import fitted


def leaves(y, class_names):
    text = bosco.export_text(fitted([1, 2, 3, 4], y), class_names=class_names)
    return [line.split("class: ")[1].split()[0] for line in text.splitlines() if "class:" in line]


@pytest.mark.parametrize(
    ("class_names", "expected"),
    [
        (["yes", "no"], ["yes", "no"]),
        (["Yes", "No"], ["Yes", "No"]),
        (["refused", "granted"], ["granted", "refused"]),
        ({"yes": "sì"}, ["sì", "no"]),
        (True, ["yes", "no"]),
    ],
)
def test_a_class_never_gets_another_class_name(class_names, expected):
    assert leaves(["yes", "yes", "no", "no"], class_names) == expected


def test_numbered_classes_are_named_by_position():
    assert leaves([0, 0, 1, 1], ["1", "2"]) == ["1", "2"]


@pytest.mark.parametrize(
    ("names", "fault"), [(["yes", "other"], "would print 'yes' for 'no'"), (["a"], "has 1")]
)
def test_misleading_names_are_refused(names, fault):
    with pytest.raises(ValueError, match=fault):
        leaves(["yes", "yes", "no", "no"], names)


def test_columns_keep_their_names_in_any_order():
    tree = fitted(pd.DataFrame({"a": [0, 1], "b": [0, 0]}), [0, 1])
    assert bosco.export_text(tree, feature_names=["b", "a"]).startswith("|--- a <=")
    assert bosco.export_text(tree, feature_names=["age", "mass"]).startswith("|--- age <=")
