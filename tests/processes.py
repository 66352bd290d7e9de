"""Running Python apart, for what needs a fresh process or could crash or hang one."""

import os
import subprocess
import sys

TIME_LIMIT = 240  # seconds: room to compile every kernel on a slow, busy machine


def run_python(*arguments, cwd=None, **variables):
    """What the process printed, once it has ended well. A variable that is None is removed."""
    environment = {name: value for name, value in (os.environ | variables).items() if value is not None}
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        timeout=TIME_LIMIT,
    )
    assert done.returncode == 0, f"It ended with {done.returncode}:\n{done.stderr}"
    return done
