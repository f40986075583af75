"""Finds and fills in the variables in a server's entry."""

import os
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from sks.base import places

_BRACED = re.compile(r"\$\{(?:env:)?(?P<name>\w+|/)(?::-(?P<default>[^{}]*))?\}")
# Only a word of its own in capitals or snake_case counts, since a password may hold a dollar sign.
_BARE = re.compile(r"(?<![^\s=:/])\$(?P<name>[A-Z_][A-Z0-9_]+|[a-z]+(?:_[a-z0-9]+)+)(?![^\s:/@&])")
_OF_A_CLIENT = re.compile(
    r"\$\{(?!env:)\w+[:.][A-Za-z_][^{}]*\}|\$\{\{[^{}]*\}\}|(?<!\$)\{file:[^{}]*\}"
)
_BUILT_IN: dict[str, Callable[[], str]] = {
    "workspaceFolder": lambda: places.find_project(os.getcwd()),
    "workspaceFolderBasename": lambda: os.path.basename(places.find_project(os.getcwd())),
    "userHome": places.home,
    "pathSeparator": lambda: os.sep,
    "/": lambda: os.sep,
}


class Use(NamedTuple):
    """A place where an entry uses a variable of the environment."""

    name: str
    default: str | None


def braced(text: str) -> str:
    """Return the text with each `$NAME` written as `${NAME}`."""
    return _BARE.sub(r"${\g<name>}", text)


def uses(text: str) -> list[Use]:
    """Return each `${NAME}` that is taken from the environment."""
    found = [Use(use["name"], use["default"]) for use in _BRACED.finditer(text)]
    return [use for use in found if use.name not in _BUILT_IN]


def fill(text: str) -> str:
    """Return the text with a value for each `${NAME}`."""
    return _BRACED.sub(_value, text)


def pin(text: str, values: Mapping[str, str]) -> str:
    """Return the text with just these variables filled in."""
    return _BRACED.sub(lambda use: values.get(use["name"], use[0]), text)


def of_a_client(text: str) -> str | None:
    """Return the first placeholder that only another program can fill in, as `${input:key}`."""
    found = _OF_A_CLIENT.search(text)
    return found[0] if found else None


def _value(use: re.Match[str]) -> str:
    if built_in := _BUILT_IN.get(use["name"]):
        return built_in()
    return os.environ.get(use["name"], use["default"] or "")
