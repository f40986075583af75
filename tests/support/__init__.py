"""Helpers that tests share: writing skills, running the real command, and using git."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import forked
import psutil
import pytest

from sks import Library

REPOSITORY = Path(__file__).parent.parent.parent
DATA = REPOSITORY / "tests/data"
SKS = [sys.executable, "-m", "sks"]


def require_program(name):
    """Skip the test if the program is missing, except in CI, where that is a failure."""
    if shutil.which(name):
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {name}")
    pytest.skip(f"needs {name}")


def open_terminal():
    """Return both ends of a pseudo-terminal."""
    return pytest.importorskip("pty", reason="needs a POSIX terminal").openpty()


def write(path, text):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read_sample(name):
    """Read a stored sample, with this test's folders in its JSON or TOML strings."""
    folders = {"HOME": Path.home(), "PROJECT": Path.cwd()}

    def fill(match):
        return json.dumps(str(folders[match[1]] / match[2].lstrip("/")))[1:-1]

    return re.sub(r'@(HOME|PROJECT)@([^"]*)', fill, (DATA / "stored" / name).read_text("utf-8"))


def skill(name, description="Does a thing", more="", body="", root="skills", folder=None):
    text = f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}"
    return write(Path(root) / (folder or name) / "SKILL.md", text)


def script(name, code="", more="", root="skills", extension="py", description="Does a thing"):
    lines = ["---", f"name: {name}", f"description: {description}", *more.splitlines(), "---"]
    header = "".join(f"# {line}\n" for line in lines)
    return write(Path(root) / f"{name}.{extension}", header + code)


def global_config(text):
    return write(Path.home() / ".config/skillscripts/skillscripts.yaml", text)


def sks(*arguments, code=0, stdin="", **options):
    """Run the real command. No run may end in a traceback."""
    words = list(map(str, arguments))
    if forked.can_run(**options):
        done = forked.run(words, stdin, **options)
    else:
        streams = {"input": stdin.encode(), "capture_output": True}
        done = subprocess.run([*SKS, *words], timeout=300, **streams, **options)
        done.stdout = done.stdout.decode().replace(os.linesep, "\n")
        done.stderr = done.stderr.decode().replace(os.linesep, "\n")
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr + done.stdout
    return done


def sks_json(*arguments, **options):
    return json.loads(sks(*arguments, **options).stdout)


def found(query, limit=10, **options):
    return [hit.skill.name for hit in Library().search(query, limit, **options)]


def listed():
    return [it.name for it in Library().skills()]


def tree_of(folder):
    """All that is below a folder, to show that nothing changed. The cache may."""
    return {
        str(path): os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in Path(folder).rglob("*")
        if ".cache" not in path.parts
    }


def git(folder, *arguments):
    require_program("git")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-C", str(folder), *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder):
    if not (Path(folder) / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message=Change")
    return git(folder, "rev-parse", "HEAD")


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
