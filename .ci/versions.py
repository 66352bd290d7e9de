"""Print what CI tests with: `newest-python`, `oldest-python` or `lowest-dependencies`."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]


def pythons() -> dict[tuple[int, ...], Path]:
    """The released interpreters on the PATH and under pyenv, by version."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = {}
    for folder in *map(Path, os.get_exec_path()), *sorted(pyenv.glob("versions/*/bin")):
        for path in folder.glob("python3.[1-9][0-9]"):
            said = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
            if version := re.fullmatch(r"Python ([0-9.]+)\n", said):
                found[tuple(map(int, version[1].split(".")))] = path
    return found


def newest_python() -> Path:
    return max(pythons().items())[1]


def oldest_python() -> Path:
    """The oldest that the project allows."""
    wanted = PROJECT["requires-python"].removeprefix(">=")
    matches = [path for version, path in pythons().items() if "{}.{}".format(*version) == wanted]
    return matches[0] if matches else sys.exit(f"CI needs Python {wanted}, on the PATH or under pyenv.")


def lowest_dependencies() -> str:
    """pip's constraints that hold each package of the product and its tests at its lower bound."""
    extras = PROJECT["optional-dependencies"]
    pins = []
    for requirement in [*PROJECT["dependencies"], *extras["dask"], *extras["onnx"], *extras["test"]]:
        if not requirement.startswith("bosco["):
            bound = re.match(r"([\w-]+)(?:\[.*\])?>=([0-9.]+)", requirement)
            pins.append(
                f"{bound[1]}=={bound[2]}" if bound else sys.exit(f"{requirement} has no lower bound.")
            )
    return "\n".join(pins)


if __name__ == "__main__":
    commands = newest_python, oldest_python, lowest_dependencies
    print({command.__name__.replace("_", "-"): command for command in commands}[sys.argv[1]]())
