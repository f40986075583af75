"""Checks that an existing MCP entry named `sks` really runs sks, and is safe to keep.

A project's file may come from a clone, so everything in its entry must be known to be harmless.
"""

import os
import re
from typing import Any

from sks.agents.agent import ServerJson
from sks.base import programs
from sks.base.paths import resolves_inside

_PROGRAM = re.compile(r"(?:sks|skillscripts)(?:\.exe)?")
_PACKAGE = r"skillscripts(?:\[[\w,]+\])?(?:(?:@|==)(?:latest|\d[\w.]*))?"
_REGISTRY_LAUNCHER = re.compile(
    rf"(?:uvx|uv tool run) (?:{_PACKAGE}|--from {_PACKAGE} (?:sks|skillscripts))"
)
# These look in the current folder first, so in a project's file they could run the clone's code.
_LOCAL_LAUNCHER = re.compile(
    rf"(?:python[\d.]*|py)(?: -\w)* -m sks|(?:uv|uvx|pipx|poetry) (?:\S+ )*(?:sks|{_PACKAGE})"
)
_SAFE_FLAGS = ("--read-only", "--offline", "--allow-run")
_FOLDER_OPTIONS = ("--project", "--path")
_DESCRIPTIVE_KEYS = """
    description tools includeTools excludeTools enabled_tools disabled_tools autoApprove alwaysAllow
    env_vars
""".split()
_HARMLESS_VARIABLES = """
    LANG LC_ALL TZ TERM NO_COLOR SKS_MCP_TOKEN PYTHONUTF8 PYTHONUNBUFFERED PYTHONIOENCODING
""".split()
_LOADS_CODE = re.compile(r"(?:PYTHON|LD_|DYLD_|GIT_|UV_).*|.*(?:PATH|HOME|ENV)", re.IGNORECASE)


def find_corrections(old: Any, new: ServerJson, project: str | None) -> ServerJson:
    """Return the changes that the command line needs. Raise `ValueError` if it is not sks."""
    require_runs_sks(old, new, project)
    changes = {}
    if "mcp" not in old.get("args", []):
        changes = {"command": new["command"], "args": new["args"]}
    elif _is_named_sks(old["command"]) and not programs.which(old["command"]):
        changes = {"command": new["command"]}  # sks has moved
    if project:
        _require_harmless_keys(old, project)
        _require_harmless_arguments(old | changes, project)
    return changes


def require_runs_sks(entry: Any, new: ServerJson, project: str | None) -> None:
    """Raise `ValueError` unless the entry's command starts sks."""
    if not (isinstance(entry, dict) and _starts_sks(entry, new["command"], project)):
        raise ValueError("it has another server named sks")


def _starts_sks(entry: ServerJson, ours: str, project: str | None) -> bool:
    command, args = entry.get("command"), entry.get("args", [])
    if not (isinstance(command, str) and isinstance(args, list)):
        return False
    if not all(isinstance(word, str) for word in args):
        return False
    if command == ours:
        return True
    if not _is_outside_clone(command, project):
        return False
    if _is_named_sks(command):
        return True
    before = args[: args.index("mcp")] if "mcp" in args else args
    launch = " ".join([os.path.basename(command).removesuffix(".exe"), *before])
    if _REGISTRY_LAUNCHER.fullmatch(launch):
        return True
    return not project and bool(_LOCAL_LAUNCHER.fullmatch(launch))


def _is_named_sks(command: str) -> bool:
    is_module = command.replace("\\", "/").endswith("/sks/__main__.py")
    return is_module or bool(_PROGRAM.fullmatch(os.path.basename(command)))


def _is_outside_clone(command: str, project: str | None) -> bool:
    """Return whether the command can't have come from a cloned project."""
    if not re.search(r"[/\\]", command):
        return True
    if not project:
        return os.path.isabs(command) or command.startswith(("~", "$"))
    if not os.path.isabs(command):
        return False
    if not programs.which(command):
        return _is_named_sks(command)  # it will be replaced by the real path
    usual = programs.which(os.path.basename(command))
    return usual is not None and os.path.normpath(usual) == command


def _require_harmless_keys(entry: ServerJson, project: str) -> None:
    for key, value in entry.items():
        if key == "env" and isinstance(value, dict):
            for name, text in value.items():
                if not _is_harmless_variable(name, str(text), project):
                    raise _unsafe_entry_error(name)
        elif not _is_harmless_key(key, value):
            raise _unsafe_entry_error(key)


def _require_harmless_arguments(entry: ServerJson, project: str) -> None:
    words = iter(_extract_sks_arguments(entry))
    for word in words:
        option, has_value, folder = word.partition("=")
        if option in _FOLDER_OPTIONS:
            if not has_value:
                folder = next(words, "")
            if not _stays_in_project(folder, project):
                raise _unsafe_entry_error(option)
        elif word == "--agent":
            next(words, "")  # sks itself rejects an unknown agent
        elif word not in _SAFE_FLAGS:
            raise _unsafe_entry_error(word)


def _unsafe_entry_error(addition: str) -> ValueError:
    return ValueError(f"its entry named sks has {addition!r}, which could change what runs")


def _extract_sks_arguments(entry: ServerJson) -> list[str]:
    """Return the arguments that sks itself parses, without `mcp`."""
    args: list[str] = entry["args"]
    position = args.index("mcp")
    before, after = args[:position], args[position + 1 :]
    if _is_named_sks(entry["command"]):
        return before + after
    return after  # the earlier ones belong to the launcher


def _is_harmless_key(key: str, value: Any) -> bool:
    if key in ("command", "args", *_DESCRIPTIVE_KEYS):
        return True
    return isinstance(value, bool | int | float) or (key == "type" and value in ("stdio", "local"))


def _is_harmless_variable(name: str, value: str, project: str) -> bool:
    """Accept a known variable, or a plain word that can't make a loader open a file."""
    is_passed_on = value == f"${{{name}}}"  # it passes the user's own value through
    if name in _HARMLESS_VARIABLES or (is_passed_on and not _LOADS_CODE.fullmatch(name)):
        return True
    is_plain = re.fullmatch(r"\w+", name) and re.fullmatch(r"[\w-]+", value)
    names_file = os.path.lexists(os.path.join(project, value))
    return bool(is_plain) and not names_file and not _LOADS_CODE.fullmatch(name)


def _stays_in_project(folder: str, project: str) -> bool:
    folder = folder.replace("${workspaceFolder}", project)
    if "$" in folder.removeprefix(project) or folder.startswith("~"):
        return False
    return resolves_inside(os.path.join(project, folder), project)
