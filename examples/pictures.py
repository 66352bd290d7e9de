"""Draw the pictures in docs/images, from tables that come with scikit-learn."""

from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine

import bosco

FOLDER = Path(__file__).parent.parent / "docs" / "images"


def labelled(load):
    data = load(as_frame=True)
    return data.data, data.target_names[data.target]


def save(name):
    path = FOLDER / f"{name}.png"
    plt.savefig(path, dpi=110, bbox_inches="tight")
    plt.close()
    Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def main():
    FOLDER.mkdir(exist_ok=True)
    X, y = labelled(load_wine)
    tree = bosco.DecisionTreeClassifier(max_leaf_nodes=6, criterion="entropy").fit(X, y)
    bosco.plot_tree(tree, X=X, y=y)
    save("tree")

    X, y = labelled(load_digits)
    tree = bosco.DecisionTreeClassifier(max_depth=6, max_leaf_nodes=20).fit(X, y)
    bosco.plot_tree(tree, row=X.iloc[3])
    save("sideways")

    X, y = labelled(load_iris)
    X = X[["sepal length (cm)", "petal width (cm)"]]
    _, axes = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
    models = {
        "A tree": bosco.DecisionTreeClassifier(max_depth=3),
        "A forest": bosco.ExtraTreesClassifier(random_state=0),
    }
    for ax, (title, model) in zip(axes, models.items(), strict=True):
        bosco.plot_decision_boundary(model.fit(X, y), X, y, ax=ax).set_title(title)
    axes[0].get_legend().remove()
    save("boundaries")

    X, y = labelled(load_breast_cancer)
    tree = bosco.DecisionTreeClassifier(ccp_alpha="1se").fit(X, y)
    forest = bosco.RandomForestClassifier(random_state=0).fit(X, y)
    top, bottom = plt.figure(figsize=(12.5, 7), layout="constrained").subfigures(2)
    left, right = top.subplots(1, 2)
    bosco.plot_pruning(tree, ax=left)
    bosco.plot_oob_curve(forest, X, y, ax=right)
    left, right = bottom.subplots(1, 2)
    bosco.plot_splits(tree, X, y, ax=left)
    bosco.plot_importance(forest, X, y, max_features=10, ax=right)
    save("charts")


if __name__ == "__main__":
    main()
