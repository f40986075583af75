"""Picks an installed runtime that can read TypeScript. None is ever downloaded."""

import os
import re
import shutil
from importlib.resources import files

from sks.base.errors import SksError
from sks.base.paths import lineage
from sks.operations.run import programs
from sks.operations.run.script import Script

_NODE_WITH_FLAG = (22, 6)
_NODE_WITHOUT_FLAG = (23, 6)


def runner(script: Script) -> list[str]:
    """Return the words that go before the script's path. Node is last, as it reads no `enum`."""
    for choose in (_projects_tsx, _tsx, _bun, _deno, _node):
        if words := choose(script):
            return words
    message = f"{script.path} is TypeScript. Install tsx, bun, deno, or Node.js 22.6 or later."
    raise SksError(message, "not_runnable")


def _projects_tsx(script: Script) -> list[str]:
    for folder in script.project_folders():
        if tsx := shutil.which("tsx", path=os.path.join(folder, "node_modules", ".bin")):
            return [tsx]
    return []


def _tsx(script: Script) -> list[str]:
    tsx = programs.find("tsx")
    if tsx is None:
        return []
    if script.project:
        return [tsx]
    # tsx would read the working folder's settings, which can redirect imports.
    own = (os.path.join(folder, "tsconfig.json") for folder in lineage(script.folder))
    empty = str(files("sks") / "data" / "empty_tsconfig.json")
    return [tsx, "--tsconfig", next(filter(os.path.isfile, own), empty)]


def _bun(script: Script) -> list[str]:
    bun = programs.find("bun")
    if bun is None:
        return []
    if script.project:
        return [bun]
    # Bun would read the working folder's `.env`, and its settings, which can name code to load.
    return [bun, f"--config={os.devnull}", f"--env-file={os.devnull}"]


def _deno(script: Script) -> list[str]:
    deno = programs.find("deno")
    return [deno, "run", "--allow-all"] if deno else []


def _node(script: Script) -> list[str]:
    node = programs.find("node")
    if node is None:
        return []
    printed = programs.answer([node, "--version"]) or ""
    version = tuple(map(int, re.findall(r"\d+", printed)[:2]))
    if version >= _NODE_WITHOUT_FLAG:
        return [node]
    return [node, "--experimental-strip-types"] if version >= _NODE_WITH_FLAG else []
