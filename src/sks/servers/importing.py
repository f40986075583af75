"""Converts the MCP servers in another tool's settings to entries that work in sks."""

import os
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from datetime import date, time
from typing import Any
from urllib.parse import urlsplit

from sks.base import app_paths, programs
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.network import is_http_url
from sks.base.paths import is_inside
from sks.formats.values import list_at, text_at
from sks.servers.server import Server
from sks.servers.server_list import ServerJson, is_entry, list_to_map, parse_json, validate_entry
from sks.servers.variables import expand_only

_WRAPPERS = ("mcpServers", "servers", "mcp_servers", "context_servers", "mcp")
_CODE_FENCE = re.compile(r"^ *```\w*\s*$", re.MULTILINE)
_LAUNCHERS = ("npx", "bunx", "uvx", "node", "python", "python3")
_CODEX_TABLE = re.compile(r"^[ \t]*\[mcp_servers\b", re.MULTILINE)
_OPENCODE_VARIABLE = re.compile(r"(?<!\$)\{env:(\w+)\}")
_PROJECT_VARIABLES = (
    "workspaceFolder",
    "workspaceRoot",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_PLUGIN_ROOT",
)
_SETTINGS_IN_HOME = (".", f"Library{os.sep}", f"AppData{os.sep}")
_SIGN_IN_KEYS = ("oauth", "authProviderType", "headersHelper")
_RENAMED_KEYS = {"environment": "env", "http_headers": "headers"}


def parse_servers(text: str, where: str, name: str | None = None) -> dict[str, Any]:
    """Return the unvalidated servers in JSON or TOML text, by name.

    The text may be a fragment of a list, or a single server, which is called `name` or after its
    program.
    """
    text = _CODE_FENCE.sub("", text)
    if where.lower().endswith(".toml") or _CODEX_TABLE.search(text):
        try:
            return _extract_servers(tomllib.loads(text))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UsageError(
                Message("{where} is not valid TOML: {error}.", where=where, error=error),
                "invalid_server",
            ) from None
    document = parse_json(_add_missing_braces(text), where)
    is_one = is_entry(document) or isinstance(document.get("command"), list)
    if is_one and document.keys().isdisjoint(_WRAPPERS):
        given = document.pop("name", None)
        return {name or str(given or _guess_server_name(document)): document}
    return _extract_servers(document)


def _add_missing_braces(text: str) -> str:
    """Add the braces around members or items copied out of a larger document."""
    bare = text.strip().strip(",").strip()
    if bare.startswith("["):
        return f'{{"servers": {bare}}}'
    return f"{{{bare}\n}}" if bare.startswith('"') else text.rstrip().removesuffix(",")


def _guess_server_name(entry: ServerJson) -> str:
    """Use the host, package or program, none of which is a secret."""
    for key in ("url", "httpUrl", "serverUrl"):
        if is_http_url(url := text_at(entry, key)):
            return str(urlsplit(url).hostname)
    words = _split_command(entry) or [entry.get("command"), *list_at(entry, "args")]
    program, *rest = [str(word) for word in words if word not in ("-y", "--yes", "-m")] or [""]
    is_launcher = os.path.basename(program) in _LAUNCHERS and rest and not rest[0].startswith("-")
    last_part = os.path.basename(rest[0] if is_launcher else program)
    return re.split("[@.=]", last_part)[0] or "server"


def find_project_of_settings_file(path: str) -> str | None:
    """Return the project that a settings file belongs to, or None for a user-level file."""
    if not os.path.isfile(path):
        return app_paths.find_project(os.getcwd())
    path = os.path.abspath(path)
    folder = os.path.dirname(path)
    home = app_paths.home()
    is_in_a_repository = app_paths.git_root(folder) not in (None, home)
    is_among_settings = is_inside(path, home) and os.path.relpath(path, home).startswith(
        _SETTINGS_IN_HOME
    )
    if is_among_settings and not is_in_a_repository:
        return None
    if folder.endswith(os.path.join(".kiro", "settings")):
        folder = os.path.dirname(folder)
    return os.path.dirname(folder) if os.path.basename(folder).startswith(".") else folder


def convert_entry(name: str, foreign: Any, project: str | None) -> ServerJson:
    """Return the entry to store, or raise with the reason why it can't work."""
    entry = _rename_keys(foreign) if isinstance(foreign, dict) else foreign
    entry = _map_nested_strings(entry, lambda text: _OPENCODE_VARIABLE.sub(r"${\1}", text))
    validate_entry(name, entry)
    if project:
        entry = _make_project_paths_absolute(project, entry)
    require_usable(name, entry)
    return dict(entry)


def require_usable(name: str, entry: ServerJson) -> None:
    """Raise if an entry clearly can't work, without starting it."""
    validate_entry(name, entry)
    server = Server.model_validate(entry)
    problem = server.find_problem()
    for key in _SIGN_IN_KEYS:
        if entry.get(key) not in (None, False):
            problem = Message(
                "it signs in with {key}, which sks does not support. Put a token in headers "
                "instead",
                key=key,
            )
    if not server.cwd and _has_relative_path_in(os.getcwd(), server):
        problem = Message(
            "its command line has a relative path. Make it absolute, or give it a cwd"
        )
    if problem:
        raise UsageError(
            Message("{name}: {problem}.", name=name, problem=problem), "invalid_server"
        )


def _extract_servers(document: dict[str, Any]) -> dict[str, Any]:
    """Return the servers under and next to any wrapper key, or else the document itself."""
    wrapped: dict[str, Any] | None = None
    for key in _WRAPPERS:
        inner = list_to_map(document.get(key))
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


def _rename_keys(foreign: ServerJson) -> ServerJson:
    """Convert an OpenCode or Codex entry to the keys that sks reads."""
    entry = {_RENAMED_KEYS.get(key, key): value for key, value in foreign.items()}
    if words := _split_command(entry):
        entry |= {"command": words[0], "args": words[1:]}
    if token := entry.pop("bearer_token_env_var", None):
        _merge_into_entry(entry, "headers", {"Authorization": f"Bearer ${{{token}}}"})
    if isinstance(headers := entry.pop("env_http_headers", None), dict):
        _merge_into_entry(
            entry, "headers", {header: f"${{{name}}}" for header, name in headers.items()}
        )
    if isinstance(passed_on := entry.pop("env_vars", None), list):
        names = [item.get("name") if isinstance(item, dict) else item for item in passed_on]
        _merge_into_entry(entry, "env", {str(name): f"${{{name}:-}}" for name in names})
    return entry


def _split_command(entry: ServerJson) -> list[Any]:
    """Split a `command` that includes its arguments."""
    command = entry.get("command")
    if entry.get("args"):
        return []
    if isinstance(command, list):
        return command
    if isinstance(command, str) and re.match(r"[\w.-]+ +\S", command):
        with suppress(ValueError):  # a quote is left open
            return programs.split_command(command)
    return []


def _merge_into_entry(entry: ServerJson, key: str, values: dict[str, str]) -> None:
    given = entry.get(key) or {}
    if isinstance(given, dict):
        entry[key] = values | given


def _make_project_paths_absolute(project: str, foreign: ServerJson) -> ServerJson:
    """Write the project's path into the entry, so that no other project can supply its code."""
    values = dict.fromkeys(_PROJECT_VARIABLES, project)
    values["workspaceFolderBasename"] = os.path.basename(project)
    entry: ServerJson = _map_nested_strings(foreign, lambda text: expand_only(text, values))
    for key in ("cwd", "envFile"):
        path = entry.get(key)
        if path and isinstance(path, str) and not path.startswith(("~", "$")):
            entry[key] = app_paths.to_portable_path(os.path.normpath(os.path.join(project, path)))
    if not entry.get("cwd") and _has_relative_path_in(project, Server.model_validate(entry)):
        entry["cwd"] = app_paths.to_portable_path(project)
    return entry


def _has_relative_path_in(folder: str, server: Server) -> bool:
    words = [word.rpartition("=")[2] for word in server.args]
    paths = [word for word in words if "." in word or "/" in word]
    if os.path.dirname(server.command):
        paths.append(server.command)
    relative = [path for path in paths if not os.path.isabs(path)]
    return any(os.path.exists(os.path.join(folder, path)) for path in relative)


def _map_nested_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_nested_strings(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_map_nested_strings(inner, change) for inner in value]
    if isinstance(value, (date, time)):  # TOML has these, and JSON does not
        return value.isoformat()
    return change(value) if isinstance(value, str) else value
