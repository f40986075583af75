"""Runs the tutorial's commands in order, and compares what they print with what the page shows."""

import os
import re
import subprocess
import sysconfig

from support import REPOSITORY, require_program


def steps():
    """Yield each command with the output that the page shows for it, which may be empty."""
    page = (REPOSITORY / "docs/tutorial.md").read_text("utf-8")
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if kind == "sh":
            yield block, ""
            continue
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, output = step.partition("\n")
            yield command, output


def test_the_tutorial_does_what_it_says():
    require_program("sh")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    all_steps = list(steps())
    assert len(all_steps) > 10
    for command, shown in all_steps:
        done = subprocess.run(
            ["sh", "-ec", command],
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        pattern = ".*".join(map(re.escape, shown.split("…")))
        assert re.fullmatch(pattern, done.stdout, re.DOTALL), f"{command}\n{done.stdout}"
