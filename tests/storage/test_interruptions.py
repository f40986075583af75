"""Kills each writing command before every one of its steps, and then repeats it."""

import json
import subprocess
import sys

import pytest
from support import REPOSITORY

SCENARIOS = {
    "undo a move": ("MOVED", "adopt --undo --yes"),
    "undo a move across disks": ("MOVED", "adopt --undo --yes"),
    "undo switches": ("adopt --agent claude-code --yes", "adopt --undo --yes"),
    "rm": ("add ../source --agent codex", "rm a --yes"),
    "rm adopted": ("MOVED", "rm b --yes"),
    "restore": ("add ../source --agent codex; rm a --yes", "restore a"),
    "restore --force": ("add ../source; CHANGE; update", "restore a --force"),
    "tag": ("add ../source", "tag a --add mine"),
    "disable": ("add ../source", "disable a"),
    "enable a hard link": ("add ../source; disable a; HARDLINK", "enable a"),
    "add": ("", "add ../source --agent codex"),
    "install": ("add ../source --local --agent codex; CLONE", "install"),
    "install removes": ("add ../source --local --agent codex; UNLOCK", "install"),
    "update": ("add ../source; tag a --add mine; CHANGE", "update"),
    "link": ("", "link ../source --agent codex"),
    "new": ("", "new c -d Text"),
    "new --agent": ("", "new c -d Text --agent codex"),
}


@pytest.mark.skipif(sys.platform == "win32", reason="It forks.")
@pytest.mark.parametrize("name", SCENARIOS)
def test_repeating_a_killed_command_finishes_the_job(name, tmp_path):
    before, command = SCENARIOS[name]
    disks = "two" if "across disks" in name else "one"
    killer = [sys.executable, "-m", "support.killer", tmp_path, disks, before, command]
    done = subprocess.run(killer, cwd=REPOSITORY / "tests", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["differences"] == {}
    assert result["steps"] > 3
