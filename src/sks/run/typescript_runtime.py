"""Chooses an installed runtime for TypeScript. Nothing is downloaded."""

import os
import re
from importlib.resources import files

from sks.base import programs
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import self_and_ancestors
from sks.run.script import Script, read_command_output

_NODE_WITH_FLAG = (22, 6)
_NODE_WITHOUT_FLAG = (23, 6)


def build_typescript_command(script: Script) -> list[str]:
    """Return the argv that goes before the script's path. Node is last: it can't run `enum`."""
    for folder in script.project_folders():
        if tsx := programs.which(os.path.join(folder, "node_modules", ".bin", "tsx")):
            return [tsx]
    if programs.which("tsx"):
        return ["tsx"] if script.project else ["tsx", "--tsconfig", _choose_tsconfig(script)]
    if programs.which("bun"):
        # Bun would read the working folder's `.env` and settings, which can load code.
        without_settings = [f"--config={os.devnull}", f"--env-file={os.devnull}"]
        return ["bun"] if script.project else ["bun", *without_settings]
    if programs.which("deno"):
        return ["deno", "run", "--allow-all"]
    version = tuple(
        map(int, re.findall(r"\d+", read_command_output(["node", "--version"]) or "")[:2])
    )
    if version >= _NODE_WITH_FLAG:
        return ["node"] if version >= _NODE_WITHOUT_FLAG else ["node", "--experimental-strip-types"]
    message = Message(
        "{path} is TypeScript. Install tsx, bun, deno, or Node.js 22.6 or later.", path=script.path
    )
    raise SksError(message, "not_runnable")


def _choose_tsconfig(script: Script) -> str:
    """tsx would read the working folder's settings, which can redirect imports."""
    own = (os.path.join(folder, "tsconfig.json") for folder in self_and_ancestors(script.folder))
    return next(filter(os.path.isfile, own), str(files("sks") / "data" / "empty_tsconfig.json"))
