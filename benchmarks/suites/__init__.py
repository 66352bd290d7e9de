"""The suites. Every module in this folder is one, and defines three names:

TREES                the size of its forests, unless --trees says otherwise
measure(settings)    yields each `Row` as soon as it is measured
report(results)      the Markdown for its section of benchmarks/results/README.md
"""

import importlib
import pkgutil
from types import ModuleType

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


def load(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")
