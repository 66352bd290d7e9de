"""Each public docstring agrees with its signature, and its examples run."""

import ast
import doctest
import inspect
import re
from operator import attrgetter

import dask.config
import pandas as pd
import pytest

import bosco

NAMES = [name for name in bosco.__all__ if name != "dask"] + [f"dask.{name}" for name in bosco.dask.__all__]
ESTIMATORS = [name for name in NAMES if inspect.isclass(attrgetter(name)(bosco))]
METHODS = [
    f"{estimator}.{name}"
    for estimator in ESTIMATORS
    for name, method in inspect.getmembers(getattr(bosco, estimator), inspect.isfunction)
    if not name.startswith("_") and method.__module__.startswith("bosco.")
]


def public(name):
    return attrgetter(name)(bosco)


def entries(name, title):
    """The name, type and description of each entry in one section of a numpydoc docstring."""
    parts = re.split(r"^(\w+)\n-{3,}\n", inspect.cleandoc(public(name).__doc__) + "\n", flags=re.MULTILINE)
    section = dict(zip(parts[1::2], parts[2::2], strict=True)).get(title, "")
    return re.findall(r"^(\S.*?)(?: : (.*))?\n((?: .*\n|\n)*)", section, re.MULTILINE)


@pytest.mark.parametrize("name", NAMES + METHODS)
def test_the_docstring_is_in_the_source_where_an_editor_finds_it(name):
    (definition,) = ast.parse(inspect.getsource(public(name)).lstrip()).body
    written = ast.get_docstring(definition)
    assert written == inspect.cleandoc(public(name).__doc__)
    assert re.match(r".+\.\n\n", written), "It should open with a summary of one line."


@pytest.mark.parametrize("name", NAMES + METHODS)
def test_the_parameters_are_those_of_the_signature(name):
    real = [one for one in inspect.signature(public(name)).parameters.values() if one.name != "self"]
    listed = entries(name, "Parameters")
    assert [entry[0] for entry in listed] == ["**" * (one.kind is one.VAR_KEYWORD) + one.name for one in real]
    for parameter, (_, heading, description) in zip(real, listed, strict=True):
        kind, _, default = heading.partition("default=")
        assert kind, f"{parameter.name} has no type"
        assert description.strip(), f"{parameter.name} has no description"
        stated = ast.literal_eval(default) if default else parameter.empty
        assert repr(stated) == repr(parameter.default), parameter.name  # 1 and 1.0 mean different things


@pytest.mark.parametrize("name", [name for name in NAMES + METHODS if name not in ESTIMATORS])
def test_a_function_says_what_it_returns(name):
    returned = entries(name, "Returns")
    assert returned
    for value, kind, description in returned:
        assert kind or value == "None"
        assert description.strip()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_the_attributes_are_those_of_a_fitted_estimator(name):
    is_tree = name.startswith("DecisionTree")
    settings = {"ccp_alpha": "cv"} if is_tree else {"n_estimators": 30, "bootstrap": True, "oob_score": True}
    X, y = pd.DataFrame({"hours": range(12)}, dtype=float), [0] * 6 + [1] * 6
    model = public(name)(random_state=0, **settings).fit(X, y)
    listed = {attribute: kind for attribute, kind, _ in entries(name, "Attributes")}
    assert all(listed.values())
    assert [attribute for attribute in listed if not hasattr(model, attribute)] == []
    assert {attribute for attribute in vars(model) if re.fullmatch(r"[a-z]\w*_", attribute)} <= set(listed)


@pytest.mark.parametrize("parameter", ["criterion", "ccp_alpha", "class_weight"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_offers_the_options_that_it_accepts_and_no_others(name, parameter):
    text = " ".join(" ".join(entry) for entry in entries(name, "Parameters") if entry[0] == parameter)
    constraints = public(name)._parameter_constraints.get(parameter, [])
    accepted = {option for constraint in constraints for option in getattr(constraint, "options", ())}
    assert set(re.findall(r'"(\w+)"', text)) == accepted


@pytest.mark.parametrize("name", NAMES)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.cleandoc(public(name).__doc__).partition("\nExamples\n--------\n")[2]
    examples, report = doctest.DocTestParser().get_doctest(text, {}, name, None, 0), []
    with dask.config.set({"scheduler-address": None}):  # never a cluster that the environment names
        result = doctest.DocTestRunner(verbose=False).run(examples, out=report.append)
    assert result.attempted
    assert not result.failed, "".join(report)
    assert list(tmp_path.iterdir()) == []
