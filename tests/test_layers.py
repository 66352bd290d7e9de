"""Imports point only toward the layers that data has already passed through."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import bosco

PACKAGE = Path(bosco.__file__).parent
BASICS = {"engine", "data", "table"}
FITTED = BASICS | {"model", "estimators"}
MAY_IMPORT = {
    "engine": {"replacing"},
    "data": set(),
    "table": set(),
    "replacing": set(),
    "model": BASICS,
    "estimators": BASICS | {"model"},
    "diagnostics": FITTED,
    "explaining": FITTED,
    "export": FITTED,
    "storage": FITTED | {"replacing"},
    "dask": FITTED,
    "plots": FITTED | {"diagnostics", "explaining"},
    "cli": {"dask", "replacing"},  # and the public names of `bosco` itself
}


def layers_imported(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    froms = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    assert not any(node.level for node in froms), f"{path} has a relative import, which hides its layer"
    modules = [f"{node.module}.{alias.name}" for node in froms for alias in node.names]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return {module.split(".")[1] for module in modules if module.startswith("bosco.")} & set(MAY_IMPORT)


@pytest.mark.parametrize(
    "layer", sorted({path.stem for path in PACKAGE.iterdir() if path.name[0] != "_"} - {"py"})
)
def test_a_layer_imports_only_what_it_may(layer):
    paths = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    assert set().union(*map(layers_imported, paths)) - {layer} <= MAY_IMPORT[layer]


@pytest.mark.parametrize("name", bosco.__all__)
def test_every_public_name_exists_and_is_documented(name):
    assert getattr(bosco, name).__doc__


def test_fitting_imports_no_library_that_it_does_not_need():
    program = "import bosco, sys; bosco.RandomForestClassifier; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "bosco.engine.growth" in loaded
    assert not {"matplotlib", "sqlglot", "onnx", "dask", "typer", "sklearn.tree"} & set(loaded)


def test_every_name_can_be_listed_and_imported_without_the_optional_libraries():
    program = (
        "import sys, pydoc; sys.modules.update(onnx=None, dask=None, distributed=None); import bosco\n"
        "from bosco import *; assert 'dask' not in globals(); pydoc.render_doc(bosco); to_onnx(None)"
    )
    failure = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert failure.endswith("ImportError: to_onnx needs the onnx package: pip install onnx\n")
