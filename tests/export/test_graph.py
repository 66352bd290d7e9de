import numpy as np
import onnx.reference
import pandas as pd
import pytest

import bosco


def test_an_array_model_has_one_input_and_runs_in_the_reference_too():
    X = np.array([[20250103, 0], [20250103, 1], [20250104, 0], [20250104, np.nan]])
    tree = bosco.DecisionTreeRegressor().fit(X, [0.1, 0.2, 0.3, 0.4])
    (found,) = onnx.reference.ReferenceEvaluator(bosco.to_onnx(tree)).run(None, {"X": X})
    assert found.tolist() == [0.1, 0.2, 0.3, 0.4]


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        ({"x": ["a", 1]}, "mixes numbers and text"),
        ({"": ["a", "b"]}, "empty name"),
        ({"x": [2**60, 2**60 + 1]}, "more digits"),
    ],
)
def test_refusals_say_why(column, reason):
    tree = bosco.DecisionTreeRegressor(categorical_features=[0]).fit(pd.DataFrame(column), [0, 1])
    with pytest.raises(ValueError, match=reason):
        bosco.to_onnx(tree)
