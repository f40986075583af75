"""Turns the servers in another tool's settings into entries that work in `sks`."""

import os
import re
import shlex
import tomllib
from collections.abc import Callable
from contextlib import suppress
from datetime import date, time
from typing import Any
from urllib.parse import urlsplit

from sks.base import places
from sks.base.errors import UsageError
from sks.base.network import is_web_address
from sks.base.paths import is_inside
from sks.formats.values import list_at, text_at
from sks.servers.server import Server, pin_variables
from sks.servers.server_list import ServerJson, as_map, check_entry, is_entry, json_in

_WRAPPERS = ("mcpServers", "servers", "mcp_servers", "context_servers", "mcp")
_CODE_FENCE = re.compile(r"^ *```\w*\s*$", re.MULTILINE)
_LAUNCHERS = ("npx", "bunx", "uvx", "node", "python", "python3")
_CODEX_TABLE = re.compile(r"^[ \t]*\[mcp_servers\b", re.MULTILINE)
_OPENCODE_VARIABLE = re.compile(r"(?<!\$)\{env:(\w+)\}")
_NAMES_OF_THE_PROJECT = (
    "workspaceFolder",
    "workspaceRoot",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_PLUGIN_ROOT",
)
_SETTINGS_IN_HOME = (".", f"Library{os.sep}", f"AppData{os.sep}")
_SIGN_IN_KEYS = ("oauth", "authProviderType", "headersHelper")
_RENAMED_KEYS = {"environment": "env", "http_headers": "headers"}


def servers_in(text: str, where: str, name: str | None = None) -> dict[str, Any]:
    """Return what a JSON or TOML text lists as servers, by name and unchecked.

    It may be a part of a list, or one server. That is called `name`, or after what it starts.
    """
    text = _CODE_FENCE.sub("", text)
    if where.lower().endswith(".toml") or _CODEX_TABLE.search(text):
        try:
            return _unwrapped(tomllib.loads(text))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UsageError(f"{where} is not valid TOML: {error}.", "invalid_server") from None
    document = json_in(_as_object(text), where)
    is_one = is_entry(document) or isinstance(document.get("command"), list)
    if is_one and document.keys().isdisjoint(_WRAPPERS):
        given = document.pop("name", None)
        return {name or str(given or _name_for(document)): document}
    return _unwrapped(document)


def _as_object(text: str) -> str:
    """Put the braces around members or items that were copied out of a larger document."""
    bare = text.strip().strip(",").strip()
    if bare.startswith("["):
        return f'{{"servers": {bare}}}'
    return f"{{{bare}\n}}" if bare.startswith('"') else text.rstrip().removesuffix(",")


def _name_for(entry: ServerJson) -> str:
    """Return the name of a server's host, package or program. No secret stands that early."""
    for key in ("url", "httpUrl", "serverUrl"):
        if is_web_address(url := text_at(entry, key)):
            return str(urlsplit(url).hostname)
    words = _command_words(entry) or [entry.get("command"), *list_at(entry, "args")]
    program, *rest = [str(word) for word in words if word not in ("-y", "--yes", "-m")] or [""]
    is_launcher = os.path.basename(program) in _LAUNCHERS and rest and not rest[0].startswith("-")
    last_part = os.path.basename(rest[0] if is_launcher else program)
    return re.split("[@.=]", last_part)[0] or "server"


def project_of(path: str) -> str | None:
    """Return the project that a settings file is for, or None if it is for all of the user's."""
    if not os.path.isfile(path):
        return places.find_project(os.getcwd())
    path = os.path.abspath(path)
    folder = os.path.dirname(path)
    home = places.home()
    is_in_a_repository = places.git_root(folder) not in (None, home)
    is_among_settings = is_inside(path, home) and os.path.relpath(path, home).startswith(
        _SETTINGS_IN_HOME
    )
    if is_among_settings and not is_in_a_repository:
        return None
    if folder.endswith(os.path.join(".kiro", "settings")):
        folder = os.path.dirname(folder)
    return os.path.dirname(folder) if os.path.basename(folder).startswith(".") else folder


def converted(name: str, foreign: Any, project: str | None) -> ServerJson:
    """Return the entry to store, or raise with the reason why it can't work."""
    entry = _with_own_keys(foreign) if isinstance(foreign, dict) else foreign
    entry = _with_texts(entry, lambda text: _OPENCODE_VARIABLE.sub(r"${\1}", text))
    check_entry(name, entry)
    if project:
        entry = _tied_to(project, entry)
    require_workable(name, entry)
    return dict(entry)


def require_workable(name: str, entry: ServerJson) -> None:
    """Raise if it is plain, without starting it, that a new entry can't work."""
    check_entry(name, entry)
    server = Server.model_validate(entry)
    flaw = server.flaw()
    for key in _SIGN_IN_KEYS:
        if entry.get(key) not in (None, False):
            flaw = f"it signs in by {key}, which sks can't do. Give a token in headers instead"
    if not server.cwd and _names_a_file_in(os.getcwd(), server):
        flaw = "its command line has a relative path. Make it absolute, or give it a cwd"
    if flaw:
        raise UsageError(f"{name}: {flaw}.", "invalid_server")


def _unwrapped(document: dict[str, Any]) -> dict[str, Any]:
    """Return the servers under any wrapper key and beside it, or else the document itself."""
    wrapped: dict[str, Any] | None = None
    for key in _WRAPPERS:
        inner = as_map(document.get(key))
        if isinstance(inner, list):
            inner = {f"{key}[{index}]": item for index, item in enumerate(inner)}
        if not isinstance(inner, dict) or is_entry(inner):
            continue
        if key == "mcp":  # VS Code nests its servers here, and Gemini keeps options here
            inner = inner.get("servers", inner)
            if not isinstance(inner, dict):
                continue
            inner = {name: value for name, value in inner.items() if isinstance(value, dict)}
        wrapped = (wrapped or {}) | inner
    if wrapped is None:
        return document
    return {name: value for name, value in document.items() if is_entry(value)} | wrapped


def _with_own_keys(foreign: ServerJson) -> ServerJson:
    """Return an entry of OpenCode or Codex with the keys that `sks` reads."""
    entry = {_RENAMED_KEYS.get(key, key): value for key, value in foreign.items()}
    if words := _command_words(entry):
        entry |= {"command": words[0], "args": words[1:]}
    if token := entry.pop("bearer_token_env_var", None):
        _add(entry, "headers", {"Authorization": f"Bearer ${{{token}}}"})
    if isinstance(headers := entry.pop("env_http_headers", None), dict):
        _add(entry, "headers", {header: f"${{{name}}}" for header, name in headers.items()})
    if isinstance(passed_on := entry.pop("env_vars", None), list):
        names = [each.get("name") if isinstance(each, dict) else each for each in passed_on]
        _add(entry, "env", {str(name): f"${{{name}:-}}" for name in names})
    return entry


def _command_words(entry: ServerJson) -> list[Any]:
    """Return the words of a `command` that holds the arguments too."""
    command = entry.get("command")
    if entry.get("args"):
        return []
    if isinstance(command, list):
        return command
    if isinstance(command, str) and re.match(r"[\w.-]+ +\S", command):
        with suppress(ValueError):  # a quote is left open
            return shlex.split(command)
    return []


def _add(entry: ServerJson, key: str, values: dict[str, str]) -> None:
    given = entry.get(key) or {}
    if isinstance(given, dict):
        entry[key] = values | given


def _tied_to(project: str, foreign: ServerJson) -> ServerJson:
    """Return the entry with this project's path in it, so that no other can supply its code."""
    values = dict.fromkeys(_NAMES_OF_THE_PROJECT, project)
    values["workspaceFolderBasename"] = os.path.basename(project)
    entry: ServerJson = _with_texts(foreign, lambda text: pin_variables(text, values))
    for key in ("cwd", "envFile"):
        path = entry.get(key)
        if path and isinstance(path, str) and not path.startswith(("~", "$")):
            entry[key] = os.path.normpath(os.path.join(project, path))
    if not entry.get("cwd") and _names_a_file_in(project, Server.model_validate(entry)):
        entry["cwd"] = project
    return entry


def _names_a_file_in(folder: str, server: Server) -> bool:
    """Tell whether the command line has a relative path to something in the folder."""
    words = [word.rpartition("=")[2] for word in server.args]
    paths = [word for word in words if "." in word or "/" in word]
    if os.path.dirname(server.command):
        paths.append(server.command)
    relative = [path for path in paths if not os.path.isabs(path)]
    return any(os.path.exists(os.path.join(folder, path)) for path in relative)


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Return a JSON value with each of its strings changed."""
    if isinstance(value, dict):
        return {key: _with_texts(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_texts(inner, change) for inner in value]
    if isinstance(value, (date, time)):  # TOML has these, and JSON does not
        return value.isoformat()
    return change(value) if isinstance(value, str) else value
