"""Kills each writing command, and makes it fail, before every one of its steps."""

import json
import subprocess
import sys

import pytest
from support import REPOSITORY

from sks.cli.app import build_root_command

SERVER = "servers add n -- echo"
SCENARIOS = [
    ("", "add ../source --agent codex"),
    ("MOVED", "adopt --undo --yes"),
    ("MOVED; TWO DISKS", "adopt --undo --yes"),
    ("", "adopt --agent claude-code --yes"),
    ("SCRIPT", "annotate ../source/tidy.sh --yes"),
    ("RISK", "check --accept .skills/r/SKILL.md:5"),
    ("", "connect claude-code --skill"),
    ("add ../source --agent codex; CODEX", "disable a"),
    ("add ../source; disable a; HARDLINK", "enable a"),
    ("NPX", "import --yes"),
    ("OUTSIDE", "init --local --force"),
    ("add ../source --local --agent codex; CLONE", "install"),
    ("add ../source --local --agent codex; UNLOCK", "install"),
    ("", "link ../source --agent codex"),
    ("", "new c -d Text --scripts --agent codex"),
    ("add ../source --agent codex; CODEX; disable a; rm a --yes", "restore a"),
    ("add ../source; CHANGE; update", "restore a --force"),
    ("SCRIPT; annotate ../source --yes", "restore tidy"),
    ("add ../source --agent codex; CODEX; disable a", "rm a --yes"),
    ("MOVED", "rm b --yes"),
    ("", "servers add n --url http://127.0.0.1:1"),
    (SERVER, "servers disable n"),
    (SERVER, "servers edit n -d Text"),
    (f"{SERVER}; servers disable n", "servers enable n"),
    (SERVER, "servers rm n"),
    ("CODEX", "setup codex --yes"),
    ("setup claude-code --yes", "setup --undo --yes"),
    ("add ../source", "tag a --add mine"),
    ("", "triggers add b one"),
    ("triggers add b one", "triggers clear --yes"),
    ("LINES", "triggers import lines"),
    ("triggers add b one", "triggers remove b one"),
    ("OUTSIDE", "trust --yes"),
    ("add ../source; tag a --add mine; CHANGE", "update"),
    ("add ../source; EDITED", "update --merge"),
    ("MESS", "tidy --yes"),
    ("MESS", "tidy --gather --yes"),
    ("MESS; tidy --gather --yes", "restore tidy"),
    ("", "disable b --local"),
    ("disable b --local", "enable --all --local"),
    ("", "link b --agent codex"),
    ("link b --agent codex", "link b --agent codex --remove"),
    ("link b --agent codex; UNLINK", "install --global"),
    ("add ../source --agent codex", "rm a b --yes"),
    ("TRANSCRIPT", "usage"),
    ("TRANSCRIPT; usage", "usage --forget"),
]
WITHOUT_A_SCENARIO = {
    "edit": "The user's editor writes.",
    "run": "Its --dry-run prints the command.",
    "triggers generate": "It needs a model, and saves each batch as `triggers import` does.",
}


def names_with_dry_run(command, name=""):
    if any("--dry-run" in parameter.opts for parameter in command.params):
        yield name
    for word, inner in getattr(command, "commands", {}).items():
        yield from names_with_dry_run(inner, f"{name} {word}".strip())


def test_every_command_that_writes_has_a_scenario():
    tried = [f"{command} " for _, command in SCENARIOS]
    untried = [
        name
        for name in names_with_dry_run(build_root_command())
        if not any(command.startswith(f"{name} ") for command in tried)
    ]
    assert sorted(untried) == list(WITHOUT_A_SCENARIO)


@pytest.mark.needs_symlinks
@pytest.mark.skipif(sys.platform == "win32", reason="It forks.")
@pytest.mark.parametrize(("before", "command"), SCENARIOS)
def test_a_failure_changes_nothing_and_a_kill_is_recovered(before, command, tmp_path):
    before, two_disks, _ = before.partition("; TWO DISKS")
    disks = "two" if two_disks else "one"
    killer = [sys.executable, "-m", "support.killer", tmp_path, disks, before, command]
    done = subprocess.run(killer, cwd=REPOSITORY / "tests", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    reports = list(map(json.loads, done.stdout.splitlines()))
    assert [report for report in reports if "steps" not in report] == []
    assert sum(report["steps"] for report in reports) > 3
