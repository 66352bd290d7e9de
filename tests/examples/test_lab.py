from pathlib import Path

import nbformat
from nbclient import NotebookClient

LAB = Path(__file__).parents[2] / "examples" / "lab.ipynb"
CLAIMS = """
assert np.isclose(gain(5), 0.32) and np.isclose(gain(2.5), 0.18)
trees = [bosco.DecisionTreeClassifier(max_leaf_nodes=n).fit(X, y) for n in (2, 7, 50)]
assert np.argmax([tree.score(X_test, y_test) for tree in trees]) == 1
line, polynomial, shallow, full, averaged = parts.values()
assert min(line.bias, shallow.bias) > max(polynomial.bias, full.bias, averaged.bias)
assert line.variance < polynomial.variance and averaged.variance < full.variance
"""


def test_the_lab_runs_without_warnings_and_its_lessons_hold(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    lab = nbformat.read(LAB, as_version=4)
    lab.cells.append(nbformat.v4.new_code_cell(CLAIMS))
    NotebookClient(lab).execute()
    outputs = [output for cell in lab.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 12
    assert not [output for output in outputs if "Warning" in output.get("text", "")]
