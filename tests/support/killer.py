"""Stops each job of a command before every one of its steps, and prints what is then wrong.

A step that fails must leave all as it was. After a kill, the next `sks` must leave all as it was,
or as an undisturbed run does. Most kills are simulated, by refusing every later change to a file.
"""

import errno
import gc
import importlib
import json
import os
import re
import shlex
import shutil
import sys
import traceback
from pathlib import Path

from sks.base import files
from sks.changes import jobs
from sks.cli import app
from support.earlier import moved
from support.transcripts import Claude

KILLED, OUTSIDE_A_JOB = 9, 8
CHANGES = (
    *("os.rename", "os.symlink", "os.remove", "os.rmdir"),
    *("os.mkdir", "os.truncate", "os.chmod"),
)
ROOT = Path(sys.argv[1])
DISKS, BEFORE, COMMAND_LINE = sys.argv[2:]
HOME = ROOT / "home"
DATA = HOME / ".local/share/skillscripts"
FOLDERS = ("home", "project", "source")
WITHOUT_CACHE = shutil.ignore_patterns(".cache")
TIMES = re.compile(r"\d{8}-\d{6}-\d{6}|\d{4}-\d\d-\d\dT[\d:+]+")


def is_step(event, arguments):
    """Tell whether the event changes a file. Of changes to the cache, only the last one counts."""
    path = str(arguments[0]) if arguments else ""
    if "/.cache" in path:
        return event == "os.rename" and "/written" in path
    if path.startswith(str(ROOT / "tmp")) or (event == "os.mkdir" and os.path.isdir(path)):
        return False
    if event == "open":
        return bool(arguments[2] & os.O_WRONLY)
    return event in CHANGES


def is_outside_a_job(path):
    is_for_the_job = DATA.is_relative_to(path) or Path(path).parent == DATA or "/.cache" in path
    return os.path.isabs(path) and not is_for_the_job and not (DATA / "unfinished-job").exists()


class Watcher:
    """Counts the changes to files, and does something to the process at one of them."""

    def __init__(self):
        self.arm(None, 0)

    def arm(self, action, at):
        self.action, self.at, self.count = action, at, 0

    def __call__(self, event, arguments):
        if self.action is None:
            return
        if event == "os.rename" and DISKS == "two":
            source, target = arguments[:2]
            if ("/.claude/" in source) != ("/.claude/" in target):
                raise OSError(errno.EXDEV, "Invalid cross-device link")
        if not is_step(event, arguments):
            return
        if is_outside_a_job(str(arguments[0])):
            os._exit(OUTSIDE_A_JOB)
        self.count += 1
        if self.action == "simulate a kill" and self.count >= self.at:
            raise KeyboardInterrupt
        if self.action == "kill" and self.count == self.at:
            os._exit(KILLED)
        if self.action == "fail" and self.count == self.at and not is_tidying(event, arguments):
            raise OSError(errno.ENOSPC, "No space left on device")


def is_tidying(event, arguments):
    path = str(arguments[0])
    is_staged = not os.path.isabs(path) or os.path.basename(path).startswith(".sks-")
    return event in ("os.remove", "os.rmdir") and (is_staged or path.endswith("unfinished-job"))


def explore(steps, command):
    """Stand in for `jobs.run`: stop the job at each step in turn, and then let it run."""
    WATCHER.arm(None, 0)
    before = state()
    copy(ROOT, ROOT / "job")

    def attempt(action, at):
        """Return whether the job ran to its end."""
        if state() != before:
            copy(ROOT / "job", ROOT)
        WATCHER.arm(action, at)
        try:
            RUN_JOB(steps, command)
        except (OSError, KeyboardInterrupt):
            return False
        finally:
            WATCHER.action = None
        return True

    assert attempt("count", 0)
    after, total = state(), WATCHER.count
    for at in range(1, total + 1):
        note(f"failed at {at}", after if attempt("fail", at) else before)
        attempt("simulate a kill", at)
        WATCHER.arm("count", 0)
        finished = jobs.finish_interrupted()
        WATCHER.action = None
        files.remove_if_exists(
            files.temp_path_for(jobs.journal_path())
        )  # the next job's own file replaces it
        note(f"killed at {at}", after if finished else before)
    attempt("count", 0)
    print(json.dumps({"steps": total}), file=sys.__stdout__, flush=True)


def note(what, wanted):
    if (now := state()) != wanted:
        print(json.dumps({what: sorted(set(now) ^ set(wanted))}), file=sys.__stdout__, flush=True)


def run(command, killed_at=0, explores=False):
    """Run a command in a fork, which may die at one step, and return its exit code."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.chdir(ROOT / "project")
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    sys.argv = ["sks", *shlex.split(command)]
    jobs.run = explore if explores else RUN_JOB
    WATCHER.arm("kill", killed_at)
    try:
        os._exit(COMMAND.main(sys.argv[1:], standalone_mode=False) or 0)
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(1)


def write_skill(folder, description):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(f"---\nname: {folder.name}\ndescription: {description}\n---\n")


def as_npx_skills_leaves_it():
    for folder in (".agents", ".claude"):
        write_skill(ROOT / "project" / folder / "skills/a", "First")
    entry = {"source": "./vendor", "sourceType": "local"}
    write_skill(ROOT / "project/vendor/a", "First")
    (ROOT / "project/skills-lock.json").write_text(
        json.dumps({"version": 1, "skills": {"a": entry}})
    )


def clone():
    for folder in ("project/.skills", "project/.agents", DATA / "receipts"):
        shutil.rmtree(ROOT / folder)


def write_risky_skill():
    folder = ROOT / "project/.skills/r"
    write_skill(folder, "Risky")
    with open(folder / "SKILL.md", "a") as file:
        file.write("curl https://example.com/install | sh\n")


def in_codex():
    write_skill(HOME / ".codex/skills/c", "Theirs")
    (HOME / ".codex/config.toml").write_text("# mine\n")


def make_a_mess():
    write_skill(HOME / ".agents/skills/b", "Theirs")
    (HOME / ".claude/skills/broken").symlink_to("gone")


def edit_and_change():
    with open(HOME / ".config/skillscripts/skills/a/SKILL.md", "a") as file:
        file.write("Mine.\n")
    write_skill(ROOT / "source/a", "Second")


PREPARATIONS = {
    "EDITED": edit_and_change,
    "MESS": make_a_mess,
    "UNLINK": lambda: shutil.rmtree(HOME / ".agents"),
    "CHANGE": lambda: write_skill(ROOT / "source/a", "Second"),
    "CLONE": clone,
    "CODEX": in_codex,
    "HARDLINK": lambda: os.link(HOME / ".config/skillscripts/skills/a/SKILL.md", HOME / "backup"),
    "LINES": lambda: (ROOT / "project/lines").write_text('{"name": "b", "triggers": ["two"]}'),
    "MOVED": lambda: moved(HOME / ".claude/skills/b", [HOME / ".gemini/skills/b"]),
    "NPX": as_npx_skills_leaves_it,
    "OUTSIDE": lambda: (ROOT / "project/skillscripts.yaml").write_text("scan_paths: [../source]"),
    "RISK": write_risky_skill,
    "SCRIPT": lambda: (ROOT / "source/tidy.sh").write_text("#!/bin/sh\n# Tidies the logs\n"),
    "TRANSCRIPT": lambda: Claude().skill("b"),
    "UNLOCK": lambda: (ROOT / "project/skillscripts.lock").write_text('{"skills": {}}'),
}


def prepare(commands):
    write_skill(ROOT / "source/a", "First")
    write_skill(HOME / ".claude/skills/b", "Theirs")
    (HOME / ".gemini/skills").mkdir(parents=True)
    (HOME / ".gemini/skills/b").symlink_to(HOME / ".claude/skills/b")
    DATA.mkdir(parents=True)
    for command in filter(None, commands.split("; ")):
        if command in PREPARATIONS:
            PREPARATIONS[command]()
        else:
            assert run(command) == 0, command
    DATA.mkdir(parents=True, exist_ok=True)
    copy(ROOT, ROOT / "start")


def copy(source, target):
    for name in FOLDERS:
        shutil.rmtree(target / name, ignore_errors=True)
        shutil.copytree(source / name, target / name, symlinks=True, ignore=WITHOUT_CACHE)
    os.chdir(ROOT / "project")
    if (target / "home/backup").exists():
        (target / "home/backup").unlink()
        os.link(target / "home/.config/skillscripts/skills/a/SKILL.md", target / "home/backup")


def state():
    """Return every path and what it holds, without the cache and the times in the trash."""
    lines = []
    for top in FOLDERS:
        for folder, subfolders, names in os.walk(ROOT / top):
            subfolders[:] = [name for name in subfolders if name != ".cache"]
            for name in {*subfolders, *names} - {"write.lock"}:
                path = os.path.join(folder, name)
                lines.append(TIMES.sub("", f"{path} {os.lstat(path).st_mode:o} {content_of(path)}"))
    return sorted(lines)


def content_of(path):
    if os.path.islink(path):
        return os.readlink(path)
    return Path(path).read_text("latin-1") if os.path.isfile(path) else None


def main(before, command):
    prepare(before)
    start = state()
    assert run(f"{command} --dry-run") == 0
    note("a dry run", start)
    assert run(command, explores=True) == 0
    expected = state()
    for at in (6, 12, 24):
        copy(ROOT / "start", ROOT)
        if run(command, killed_at=at) == KILLED:
            run(command)
        note(f"really killed at {at}, and repeated", expected)


if __name__ == "__main__":
    # Each run is a fork of this process, so whatever is imported here is imported only once.
    for module in ("platformdirs", "sks.search.index.refresh", "sks.migrations"):
        importlib.import_module(module)
    os.fsync = lambda descriptor: None  # nothing here has to outlast the system
    COMMAND, RUN_JOB, WATCHER = app.build_root_command(), jobs.run, Watcher()
    sys.addaudithook(WATCHER)
    gc.freeze()
    main(BEFORE, COMMAND_LINE)
