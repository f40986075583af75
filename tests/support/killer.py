"""Kills a command before each of its steps in turn, repeats it, and prints what then differs.

Each run is a fork of this process, which has the imports loaded and has started no thread.
"""

import errno
import gc
import importlib
import itertools
import json
import os
import pkgutil
import re
import shutil
import sys
from pathlib import Path

from sks import SksError
from sks.cli import app
from support.earlier import moved

KILLED = 9
CHANGES = ("os.rename", "os.symlink", "os.remove", "os.rmdir", "os.mkdir", "os.truncate")
ROOT = Path(sys.argv[1])
DISKS, BEFORE, KILLED_COMMAND = sys.argv[2:]
HOME = ROOT / "home"
FOLDERS = ("home", "project", "source")
TIMES = re.compile(r"\d{8}-\d{6}-\d{6}|\d{4}-\d\d-\d\dT[\d:+]+")


def is_step(event, arguments):
    """Tell whether the event changes a file. Of changes to the cache, only the last one counts."""
    path = str(arguments[0]) if arguments else ""
    if "/.cache" in path:
        return event == "os.rename" and "/written" in path
    if path.startswith(str(ROOT / "tmp")) or (event == "os.mkdir" and os.path.isdir(path)):
        return False
    if event == "open":
        return bool(arguments[2] & os.O_WRONLY) and not path.endswith("leftovers.jsonl")
    return event in CHANGES


def run(command, killed_at=0):
    """Run a command in a fork, which dies before step `killed_at`, and return its exit code."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    steps = itertools.count(1)

    def watch(event, arguments):
        if event == "os.rename" and DISKS == "two":
            source, target = arguments[:2]
            if ("/.claude/" in source) != ("/.claude/" in target):
                raise OSError(errno.EXDEV, "Invalid cross-device link")
        if is_step(event, arguments) and next(steps) == killed_at:
            os._exit(KILLED)

    os.chdir(ROOT / "project")
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    sys.addaudithook(watch)
    try:
        COMMAND.main(command.split(), standalone_mode=False)
    except SksError:
        os._exit(1)
    os._exit(0)


def write_skill(folder, description):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(f"---\nname: {folder.name}\ndescription: {description}\n---\n")


def prepare(commands):
    write_skill(ROOT / "source/a", "First")
    write_skill(HOME / ".claude/skills/b", "Theirs")
    (HOME / ".gemini/skills").mkdir(parents=True)
    (HOME / ".gemini/skills/b").symlink_to(HOME / ".claude/skills/b")
    for command in filter(None, commands.split("; ")):
        if command == "CHANGE":
            write_skill(ROOT / "source/a", "Second")
        elif command == "MOVED":
            moved(HOME / ".claude/skills/b", [HOME / ".gemini/skills/b"])
        elif command == "CLONE":
            for folder in ("project/.skills", "project/.agents", "home/.local"):
                shutil.rmtree(ROOT / folder)
        elif command == "UNLOCK":
            (ROOT / "project/skillscripts.lock").write_text('{"version": 1, "skills": {}}')
        elif command == "HARDLINK":
            os.link(HOME / ".config/skillscripts/skills/a/SKILL.md", HOME / "backup")
        else:
            assert run(command) == 0, command
    shutil.rmtree(HOME / ".cache", ignore_errors=True)
    copy(ROOT, ROOT / "start")


def copy(source, target):
    for name in FOLDERS:
        shutil.rmtree(target / name, ignore_errors=True)
        shutil.copytree(source / name, target / name, symlinks=True)
    if (target / "home/backup").exists():
        (target / "home/backup").unlink()
        os.link(target / "home/.config/skillscripts/skills/a/SKILL.md", target / "home/backup")


def state():
    """Return every path and what it holds, without the cache and the times in the trash."""
    lines = []
    for name in FOLDERS:
        for path in (ROOT / name).rglob("*"):
            if ".cache" not in path.parts and path.name != "write.lock":
                lines.append(TIMES.sub("", f"{path} {content_of(path)}"))
    return sorted(lines)


def content_of(path):
    if path.is_symlink():
        return os.readlink(path)
    return path.read_text() if path.is_file() else None


def main(before, command):
    prepare(before)
    assert run(command) == 0
    expected = state()
    differences = {}
    for step in itertools.count(1):
        copy(ROOT / "start", ROOT)
        if run(command, killed_at=step) != KILLED:
            break
        run(command)
        now = state()
        if now != expected:
            differences[step] = sorted(set(now) ^ set(expected))
    print(json.dumps({"steps": step, "differences": differences}))


if __name__ == "__main__":
    from typer.main import get_command

    # Each run is a fork of this process, so whatever is imported here is imported only once.
    for package in (
        "operations.author",
        "operations.connect",
        "operations.install",
        "search.index",
    ):
        for module in pkgutil.iter_modules(importlib.import_module(f"sks.{package}").__path__):
            importlib.import_module(f"sks.{package}.{module.name}")
    importlib.import_module("platformdirs")
    COMMAND = get_command(app.app)
    gc.freeze()
    main(BEFORE, KILLED_COMMAND)
