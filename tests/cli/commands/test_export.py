import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import bosco


def test_each_form_is_the_librarys_own(run, students):
    run("fit students.csv -t passed --model tree -o m")
    model = bosco.load("m")
    assert run("export m --to sql --dialect sqlite").out.strip() == bosco.to_sql(model, "sqlite").strip()
    assert run("export m --to python").out == bosco.to_python(model)
    assert run("export m --to dot").out == bosco.export_graphviz(model)
    assert json.loads(run("export m --to json").out) == bosco.to_dict(model)
    run("export m --to onnx -o m.onnx")
    assert Path("m.onnx").read_bytes() == bosco.to_onnx(model).SerializeToString()
    assert "study_hours" in "".join(ElementTree.fromstring(run("export m --to svg").out).itertext())
    assert "would overwrite" in run("export m --to sql -o m", status=1).err


def test_a_picture_of_a_forest_says_which_tree_it_shows(run, students):
    run("fit students.csv -t passed --trees 3 -o m")
    assert "forest's first" in run("export m --to dot").err
    second = bosco.export_graphviz(bosco.load("m").estimators_[1], max_depth=2)
    assert run("export m --to dot --tree 2 --depth 2").out == second


def test_an_absent_package_is_named(run, students, monkeypatch):
    run("fit students.csv -t passed --model tree -o m")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "needs the package matplotlib" in run("export m --to svg", status=1).err
