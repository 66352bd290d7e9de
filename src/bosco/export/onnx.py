"""`to_onnx`, which needs the onnx package only once it is called."""

from typing import TYPE_CHECKING, Any

from bosco.estimators.base import model_of

if TYPE_CHECKING:
    import onnx


def to_onnx(model: Any) -> "onnx.ModelProto":
    """Export a tree or a forest as an ONNX model.

    It needs the onnx package.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest.

    Returns
    -------
    onnx_model : onnx.ModelProto
        It has the output "prediction" and, for a classifier, "probabilities". A classifier with several
        outputs has "prediction_0", "probabilities_0" and so on.

        A model of numbers and booleans alone has the input "X", of shape (n_samples, n_features). Any
        other has an input for each column, under the column's name: strings for text, and doubles for
        the rest, with time in microseconds.

    Examples
    --------
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> graph = bosco.to_onnx(tree).graph
    >>> [value.name for value in graph.input], [value.name for value in graph.output]
    (['X'], ['prediction', 'probabilities'])
    """
    from bosco.export.graph import as_graph

    return as_graph(model_of(model), type(model).__name__)
