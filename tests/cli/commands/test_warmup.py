import subprocess
import sys
from pathlib import Path

START = Path.cwd()  # where a relative PYTHONPATH holds


def test_after_warmup_a_new_process_compiles_nothing(run, students):
    run("warmup")
    paths = [students.resolve(), "-o", Path("m").resolve(), "--report", Path("page.html").resolve()]
    command = [sys.executable, "-m", "bosco", "fit", *paths, "--target", "passed"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=START)
    assert "compiling" not in done.stderr
