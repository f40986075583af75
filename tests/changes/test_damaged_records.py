"""Whatever a lock, `adopted.json` or a trash entry holds, commands end in a message."""

import json
import random
import shutil
from contextlib import suppress

import pytest
from support import skill, sks, write
from support.earlier import moved
from typer.main import get_command

from sks import SksError
from sks.cli import app, streams

pytestmark = pytest.mark.needs_symlinks

ODD_TEXT = ["", "\0", "a\0b", "\ud800", "\udc80", "\n", "-x", "x" * 5000, "~\0", "file://[", "./no"]
ODD_VALUES = [*ODD_TEXT, None, True, -1, 1.5, 10**30, [], {}, [[]], [None]]
ODD_VALUES += [[text] for text in ODD_TEXT] + [{text: text} for text in ODD_TEXT]
COMMANDS = {
    ".config/skillscripts/skillscripts.lock": [
        "install --global", "update --force", "add ../source", "tag a --add x", "disable a",
        "rm a --yes", "restore a", "restore gone", "new a/b -d x",
    ],
    ".local/share/skillscripts/adopted.json": [
        "adopt --undo --dry-run", "rm b --yes", "restore b", "adopt --undo --yes",
    ],
    ".local/share/skillscripts/trash/*/entry.json": [
        "restore", "restore --json", "restore nothing", "restore gone --force", "update",
    ],
}  # fmt: skip
CLI = get_command(app.app)


def run(command):
    """Run a command here. The entry point shows these two kinds of error as a message."""
    with suppress(SksError, OSError):
        CLI.main(command.split(), standalone_mode=False)


def spots(value):
    """Yield each container in a JSON value, with each of its keys."""
    if not isinstance(value, dict | list):
        return
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        yield from spots(value[key])


@pytest.fixture
def library(home, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "explicit_paths", [])
    monkeypatch.setattr(streams, "write", lambda stream, text: None)
    for name in ("a", "gone"):
        skill(name, root=tmp_path / "source")
    skill("b", root=home / ".claude/skills")
    (home / ".gemini/skills").mkdir(parents=True)
    (home / ".gemini/skills/b").symlink_to(home / ".claude/skills/b")
    moved(home / ".claude/skills/b", [home / ".gemini/skills/b"])
    for command in ("add ../source --agent codex", "tag a --add t", "rm gone -y"):
        run(command)


@pytest.mark.parametrize("pattern", COMMANDS)
def test_no_damage_ends_in_a_traceback(library, home, tmp_path, pattern):
    (path,) = home.glob(pattern)
    shutil.copytree(home, tmp_path / "start", symlinks=True)
    chance = random.Random(1)
    for _ in range(40):
        shutil.rmtree(home)
        shutil.copytree(tmp_path / "start", home, symlinks=True)
        record = json.loads(path.read_text())
        holder, key = chance.choice(list(spots(record)))
        if isinstance(holder, dict) and chance.random() < 0.2:
            holder[chance.choice(ODD_TEXT)] = holder.pop(key)
        else:
            is_text = isinstance(holder[key], str) and chance.random() < 0.7
            holder[key] = chance.choice(ODD_TEXT if is_text else ODD_VALUES)
        path.write_text(json.dumps(record))
        if chance.random() < 0.3:
            skill("a", str(chance.random()), root=tmp_path / "source")
        for command in COMMANDS[pattern]:
            run(command)


@pytest.mark.parametrize("damage", ["conflict", "folder", "nested"])
def test_a_damaged_lock_file_blocks_only_the_skills_that_it_may_concern(library, own, damage):
    lock = own.parent / "skillscripts.lock"
    if damage == "folder":
        lock.unlink()
        lock.mkdir()
    elif damage == "nested":
        write(lock, '{"more": ' + "[" * 600 + "]" * 600 + ', "version": "2"}')
    else:
        write(lock, "<<<<<<< HEAD\n" + lock.read_text())
    assert str(lock) in sks("rm", "a", "--yes", code=1).stderr
    sks("tag", "b", "--add", "x")
    sks("rm", "b", "--yes")
    sks("restore", "b")


def test_a_damaged_trash_entry_is_reported(library, home):
    (path,) = home.glob(".local/share/skillscripts/trash/*/entry.json")
    write(path, "[]")
    assert str(path) in sks("restore").stderr
