"""scikit-learn's fitted attributes that follow from a model."""

from typing import Any

import numpy as np

from bosco.model.model import Model


def fitted_attributes(model: Model) -> dict[str, Any]:
    """Those of its columns and its classes."""
    schema, is_category = model.schema, model.schema.n_levels > 0
    attributes: dict[str, Any] = {
        "n_features_in_": schema.n_columns,
        "n_outputs_": model.n_outputs,
        "is_categorical_": is_category if is_category.any() else None,
    }
    if schema.names is not None:
        attributes["feature_names_in_"] = np.array(schema.names, dtype=object)
    if len(model.classes) == 1:
        attributes |= {"classes_": model.classes[0], "n_classes_": len(model.classes[0])}
    elif model.classes:
        attributes |= {"classes_": model.classes, "n_classes_": np.array(model.trees[0].n_classes)}
    return attributes
