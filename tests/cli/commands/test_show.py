import bosco


def test_a_forest_its_columns_and_one_of_its_trees(run, students):
    run("fit students.csv -t passed --trees 3 -o m")
    out = run("show m").out
    assert "A forest of 3 trees that predicts 'passed' as one of 'no', 'yes'" in out
    assert "'bike', 'bus', 'car', 'walk'" in out
    assert "|---" in run("show m --tree 3 --depth 2").out
    assert "has 3 trees" in run("show m --tree 4", status=1).err


def test_notes_that_fit_did_not_write_are_refused(run):
    model = bosco.DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    model.metadata_ = {"command_line": {"target": 3}}
    bosco.save(model, "m")
    assert "is damaged" in run("show m", status=1).err
