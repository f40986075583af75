"""Slow work shows progress in a terminal, and quick work or a pipe gets none."""

import os
import subprocess
import sys
import time
from contextlib import suppress

from support import SKS, open_terminal, sks

from sks.cli import progress


def test_a_slow_loop_gets_a_bar_and_keeps_its_items(capsys, monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    assert list(progress.iter_with_bar("abc", 3, "Checking")) == list("abc")
    shown = capsys.readouterr()
    assert "Checking" in shown.err
    assert "100%" in shown.err
    assert not shown.out


def test_quick_work_shows_nothing(capsys, monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0.2)
    assert list(progress.iter_with_bar("abc", 3, "Checking")) == list("abc")
    assert list(progress.iter_with_label("abc", "Planning", print)) == list("abc")
    time.sleep(0.3)
    assert capsys.readouterr() == ("", "")


def test_a_slow_step_is_named_only_in_a_terminal():
    sks("servers", "add", "slow", "--", sys.executable, "-c", "import time; time.sleep(1)")
    assert "Connecting" not in sks("servers", "test", code=1).stderr
    screen, terminal = open_terminal()
    subprocess.run([*SKS, "servers", "test"], stdout=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert "Connecting…" in shown.decode()
