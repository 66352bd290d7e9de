import polars as pl

import bosco

X = pl.DataFrame({"size": [1, 2, 8, 9], "colour": ["red", "blue", "red", "blue"]})


def test_columns():
    table = bosco.describe_columns(bosco.RandomForestRegressor(2).fit(X, [1, 2, 3, 4]))
    assert list(zip(*table.values(), strict=True)) == [
        ("size", "number", (), None),
        ("colour", "category", ("blue", "red"), None),
    ]


def test_a_tree_from_the_top_down():
    tree = bosco.DecisionTreeClassifier().fit(X, ["a", "a", "b", "c"])
    table = bosco.describe_tree(tree, max_depth=1)
    assert [table[name].tolist() for name in ("depth", "n", "leaves")] == [[0, 1, 1], [4, 2, 2], [3, 1, 2]]
    assert table["condition"][1].startswith("size <= 5")
    assert (table["prediction"][1], table["shares"][2]) == ("a", (0, 0.5, 0.5))
