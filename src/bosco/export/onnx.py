"""`to_onnx`, which needs the onnx package only once it is called."""

from typing import TYPE_CHECKING, Any

from bosco.estimators.base import model_of

if TYPE_CHECKING:
    import onnx


def to_onnx(model: Any) -> "onnx.ModelProto":
    """An ONNX model with the output "prediction" and, for a classifier, "probabilities".

    A model of numbers alone has the input "X", rows x columns. Any other has an input for each column,
    under the column's name: strings for text, and doubles for the rest, with time in microseconds.
    """
    from bosco.export.graph import as_graph

    return as_graph(model_of(model), type(model).__name__)
