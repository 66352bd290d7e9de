import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import bosco

X = pd.DataFrame({"when": np.array(["2024-01-01", "2024-01-03"] * 2, "M8[ns]"), "n": [1, 1, 5, 5]})


def test_the_module_runs_on_the_standard_library_alone():
    source = bosco.to_python(bosco.DecisionTreeClassifier().fit(X, list("abcd")))
    call = "\nprint(predict({'when': datetime.date(2024, 1, 3), 'n': 5}))"
    run = subprocess.run(
        [sys.executable, "-I", "-S", "-"], input=source + call, text=True, capture_output=True
    )
    assert (run.stdout, run.stderr) == ("d\n", "")


def test_numpys_values_are_read_and_a_wrong_type_is_named():
    module = {}
    exec(bosco.to_python(bosco.DecisionTreeClassifier().fit(X, list("abcd"))), module)
    on_the_cut = np.datetime64("2024-01-02T00:00:00", "ns")
    found = [
        module["predict"]({"when": on_the_cut + step, "n": np.float32(1)})
        for step in np.array([0, 500], "m8[ns]")
    ]
    assert found == ["a", "b"]
    with pytest.raises(ValueError, match="'n' held numbers in training, but now holds 'five'"):
        module["predict"]({"when": None, "n": "five"})
