"""Files from the first format, which every later release must open whole. Never remake them."""

import json
import runpy
from pathlib import Path

import pytest

import bosco
from bosco.storage.file import CLASSES

FOLDER = Path(__file__).parent / "version_1"
FILES = sorted(FOLDER.glob("*.bosco"))
answers = runpy.run_path(str(FOLDER / "make.py"))["answers"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_file_answers_as_it_did(path):
    assert answers(bosco.load(path)) == json.loads(path.with_suffix(".json").read_text())


def test_there_is_a_file_of_each_estimator():
    assert {type(bosco.load(path)).__name__ for path in FILES} == set(CLASSES)
