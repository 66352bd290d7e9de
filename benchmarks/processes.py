"""Fresh Python processes, for what cannot be measured in a warm one."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run_python(*arguments: object, **environment: str) -> str:
    """Run this interpreter in the project's folder, and return what it printed."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"A measured process ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout
