import re
import time

import pytest

from bosco.cli import terminal


@pytest.fixture(autouse=True)
def on_a_terminal(monkeypatch):
    monkeypatch.setattr(terminal, "shows_progress", lambda: True)


@pytest.mark.parametrize(("known", "ending"), [(True, r"50% \d\d:\d\d"), (False, r" \d\d:\d\d")])
def test_a_bar_shows_the_time_left_or_the_time_taken(capsys, known, ending):
    with terminal.progress("Saving", known) as advance:
        time.sleep(0.15)  # a bar is drawn at most ten times a second
        advance(0.5)
    assert re.search(f"Saving.*{ending}", capsys.readouterr().err)


def test_a_notice_gets_a_line_of_its_own_above_the_bar(capsys):
    with terminal.progress("Saving"):
        terminal.notice("mind the gap")
    assert "\rNote: mind the gap\n" in capsys.readouterr().err
