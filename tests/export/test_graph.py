import numpy as np
import onnx.reference
import onnxruntime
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


def test_trees_share_one_table_of_answers():
    X = np.arange(600.0)[:, None]
    forest = bosco.RandomForestClassifier(20, random_state=0).fit(X, np.arange(600) // 2)
    assert bosco.to_onnx(forest).ByteSize() < 2 * 8 * 300**2


@pytest.mark.parametrize("kind", [bosco.RandomForestClassifier, bosco.RandomForestRegressor])
def test_a_model_that_protobuf_could_not_hold_is_refused(kind, monkeypatch):
    X = np.random.default_rng(0).normal(size=(3000, 1))
    forest = kind(3, min_samples_leaf=3).fit(X, np.arange(3000) % 50)
    monkeypatch.setattr("bosco.export.graph.MOST_BYTES", bosco.to_onnx(forest).ByteSize())
    with pytest.raises(ValueError, match="GiB in ONNX"):
        bosco.to_onnx(forest)


@pytest.mark.parametrize("words", [["a", "b"], ["", None]])
def test_a_text_column_that_is_unused_or_blank_loads(words):
    X = pd.DataFrame({"x": [0.0, 1.0] if words[0] else 0.0, "word": words})
    exported = bosco.to_onnx(bosco.DecisionTreeRegressor().fit(X, [3, 4]))
    feed = {"x": X["x"].to_numpy(), "word": X["word"].fillna("?").to_numpy(object)}
    assert onnxruntime.InferenceSession(exported.SerializeToString()).run(None, feed)[0].tolist() == [3, 4]
