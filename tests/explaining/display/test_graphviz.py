import io
import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest

import bosco
from lessons import blobs, fitted, weather

pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def drawn_texts(source):
    svg = subprocess.run(["dot", "-Tsvg"], input=source.encode(), capture_output=True, check=True).stdout
    return [element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_text_stays_text():
    X = pd.DataFrame({"R&D <5": ["O'Neil", r"a\N", r"a\N"]})
    texts = drawn_texts(bosco.export_graphviz(fitted(X, ["<b>", 'say "]', 'say "]'])))
    assert {"R&D <5", '"O\'Neil"', r"a\N", "<b>", 'say "]'} <= set(texts)


def test_a_multiway_question_has_an_edge_for_each_level():
    source = bosco.export_graphviz(fitted(*weather(), multiway=True))
    assert source.count("  0 -> ") == 3
    assert {"outlook", "sunny", "overcast", "rain"} <= set(drawn_texts(source))


def test_scikit_learns_arguments(tmp_path):
    tree, file = fitted(*blobs(), max_depth=2), io.StringIO()
    options = {"max_depth": 1, "impurity": True, "node_ids": True, "proportion": True, "rotate": True}
    options |= {"leaves_parallel": True, "fill_colors": ["red", "blue"], "feature_names": ["a", "b"]}
    source = bosco.export_graphviz(tree, **options)
    assert {"a", "2 leaves", "Gini 0.5", "node #4", "100% of rows", "<= 0.315"} <= set(drawn_texts(source))
    assert bosco.export_graphviz(tree, tmp_path / "tree.dot", **options) is None
    bosco.export_graphviz(tree, file, **options)
    assert file.getvalue() == (tmp_path / "tree.dot").read_text() == source
