"""Decision trees and random forests that are exact, fast, and able to show their work.

Each name in `__init__.pyi` is imported when it is first used, so a program pays only for what it calls.
"""

# SciPy and joblib import these two, which Python refuses to load once its main thread has ended.
import concurrent.futures.process
import concurrent.futures.thread

import lazy_loader

__version__ = "0.1.0"
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("dask")  # it needs Dask, and `import *` would put it in place of the user's own `dask`


def __dir__() -> list[str]:
    return __all__
