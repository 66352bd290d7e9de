"""Files from the first format, which every later release must open whole. Never remake them."""

import json
import runpy
from pathlib import Path

import pytest

import bosco
from bosco.storage.file import CLASSES

FOLDER = Path(__file__).parent / "version_1"
FILES = sorted(FOLDER.glob("*.bosco"))
MAKE = runpy.run_path(str(FOLDER / "make.py"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_file_answers_as_it_did(path):
    assert MAKE["answers"](bosco.load(path)) == json.loads(path.with_suffix(".json").read_text())


def test_there_is_a_file_of_each_estimator():
    assert {type(bosco.load(path)).__name__ for path in FILES} == set(CLASSES)


def test_a_file_knows_its_training_rows_and_its_columns_labels():
    X, y, _ = MAKE["table"]()
    tree, labelled = bosco.load(FOLDER / "tree_labelled.bosco"), X.set_axis(MAKE["YEARS"], axis=1)
    assert tree.predict(labelled.iloc[:, ::-1]).tolist() == y.tolist()
    with pytest.raises(ValueError, match="fitted on"):
        bosco.held_out_importance(tree, labelled[::-1], y[::-1])


def test_a_tree_with_no_hashes_knows_its_training_rows_by_its_leaves():
    X, y, _ = MAKE["table"]()
    with pytest.raises(ValueError, match="fitted on"):
        bosco.held_out_importance(bosco.load(FOLDER / "tree_medians.bosco"), X, y)
