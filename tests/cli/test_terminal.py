import io
import re

import pytest
from rich.console import Console

from bosco.cli import terminal


@pytest.mark.parametrize(("known", "ending"), [(True, r"50% -:--:--"), (False, r" \d:\d\d:\d\d")])
def test_a_bar_shows_the_time_left_or_the_time_taken(monkeypatch, known, ending):
    console = Console(file=io.StringIO(), force_terminal=True, force_interactive=True, color_system=None)
    monkeypatch.setattr(terminal, "_notices", console)
    with terminal.progress("Saving", known) as advance:
        advance(0.5)
    assert re.search(f"Saving.*{ending}", console.file.getvalue())
