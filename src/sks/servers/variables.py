"""Finds and expands the variables in a server's entry."""

import io
import os
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from dotenv.parser import parse_stream

from sks.base import app_paths, textfile
from sks.base.errors import SksError
from sks.base.message import Message

BRACED = re.compile(r"\$\{(?:env:)?(?P<name>\w+|/)(?::-(?P<default>[^{}]*))?\}")
# Match only a separate word in capitals or snake_case, since a password may contain `$`.
_BARE = re.compile(r"(?<![^\s=:/])\$(?P<name>[A-Z_][A-Z0-9_]+|[a-z]+(?:_[a-z0-9]+)+)(?![^\s:/@&])")
_CLIENT_PLACEHOLDER = re.compile(
    r"\$\{(?!env:)\w+[:.][A-Za-z_][^{}]*\}|\$\{\{[^{}]*\}\}|(?<!\$)\{file:[^{}]*\}"
)
_BUILT_IN: dict[str, Callable[[], str]] = {
    "workspaceFolder": lambda: app_paths.find_project(os.getcwd()),
    "workspaceFolderBasename": lambda: os.path.basename(app_paths.find_project(os.getcwd())),
    "userHome": app_paths.home,
    "pathSeparator": lambda: os.sep,
    "/": lambda: os.sep,
}


class VariableUse(NamedTuple):
    name: str
    default: str | None


def expand(text: str) -> str:
    return expand_braced(add_braces(text))


def add_braces(text: str) -> str:
    """Rewrite each `$NAME` as `${NAME}`."""
    return _BARE.sub(r"${\g<name>}", text)


def find_variables(text: str) -> list[VariableUse]:
    """Return each `${NAME}` that comes from the environment."""
    found = [VariableUse(use["name"], use["default"]) for use in BRACED.finditer(text)]
    return [use for use in found if use.name not in _BUILT_IN]


def expand_braced(text: str) -> str:
    return BRACED.sub(_get_variable_value, text)


def expand_only(text: str, values: Mapping[str, str]) -> str:
    """Expand only the given variables."""
    return BRACED.sub(lambda use: values.get(use["name"], use[0]), text)


def find_client_placeholder(text: str) -> str | None:
    """Return the first placeholder that only another program can expand, such as `${input:key}`."""
    found = _CLIENT_PLACEHOLDER.search(text)
    return found[0] if found else None


def _get_variable_value(use: re.Match[str]) -> str:
    if built_in := _BUILT_IN.get(use["name"]):
        return built_in()
    return os.environ.get(use["name"], use["default"] or "")


def read_env_file(path: str) -> dict[str, str]:
    """An error gives only the line number, because the line may contain a secret."""
    if not os.path.isabs(path):
        raise SksError(Message("its envFile is a relative path. Make it absolute"), "server_error")
    if not os.path.isfile(path):
        raise SksError(Message("its envFile {path} does not exist", path=path), "server_error")
    values = {}
    for line in parse_stream(io.StringIO(textfile.read(path))):
        if line.error or (line.key and line.value is None):
            raise SksError(
                Message(
                    "line {line} of {path} is not KEY=VALUE", line=line.original.line, path=path
                ),
                "server_error",
            )
        if line.key and line.value is not None:
            values[line.key] = line.value
    return values
