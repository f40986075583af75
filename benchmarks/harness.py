"""A scratch project and home folder, and ways to time whole processes in them."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    output: str
    seconds: float


@contextmanager
def scratch_project(skills: Path, sks: str, triggers: Path | None = None) -> Iterator[None]:
    """Work on a copy, so that nothing is added to the folder that was named."""
    triggers = triggers.resolve() if triggers else None
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    for name in [name for name in os.environ if name.startswith(("XDG_", "SKS_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as top:
        shutil.copytree(skills, f"{top}/project/skills")
        os.environ["HOME"] = top
        os.chdir(f"{top}/project")
        time.sleep(2)  # lets file times settle
        if triggers:
            run(sks, "triggers", "import", str(triggers))
        yield


@contextmanager
def running_ui(sks: str) -> Iterator[str]:
    with subprocess.Popen([sks, "ui", "--no-open"], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def find_sks(given: str | None) -> str:
    return os.path.abspath(given) if given else str(Path(sys.executable).with_name("sks"))


def run(*command: str, stdin: str = "") -> Run:
    start = time.perf_counter()
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
    if done.returncode > 1:  # fzf's 1 means "no match"
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return Run(done.stdout, time.perf_counter() - start)


def median_seconds(*command: str, times: int = 15) -> float:
    return statistics.median(run(*command).seconds for _ in range(times))


def starts(sks: str, *arguments: str, stdin: str = "") -> float:
    """Return a command's median time in bare Python starts, each run timed beside one."""
    python = str(Path(sks).with_name("python"))
    ratios = (
        run(sks, *arguments, stdin=stdin).seconds / run(python, "-c", "pass").seconds
        for _ in range(15)
    )
    return statistics.median(ratios)


def read_lines(path: Path) -> list[dict]:
    lines = path.read_text("utf-8-sig").split("\n")
    return [json.loads(line) for line in lines if line.strip()]


def peak_megabytes(*command: str, stdin: str = "") -> float:
    """Of the largest process. A small parent measures it, as a child starts at its parent's."""
    probe = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=-3, stderr=-3);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(run(sys.executable, "-c", probe, *command, stdin=stdin).output)
    return peak / (1 << (20 if sys.platform == "darwin" else 10))
