"""Finds and reads agents' own settings files, and remembers which ones an answer depends on."""

import os
import re
import sys
import tomllib
from typing import Any, NamedTuple

from sks.base import cache, places, textfile
from sks.base.errors import SksError
from sks.formats import jsonc
from sks.formats.values import fingerprint, list_at, value_at

_MOVABLE = re.compile(r"\$\{(?P<variable>\w+):-(?P<default>[^}]*)\}")
if sys.platform == "win32":
    _APPLICATIONS = "${APPDATA:-~/AppData/Roaming}"
elif sys.platform == "darwin":
    _APPLICATIONS = "~/Library/Application Support"
else:
    _APPLICATIONS = "${XDG_CONFIG_HOME:-~/.config}"


class Setting(NamedTuple):
    """A value at its place in a settings file."""

    path: str
    keys: list[str]
    """The way from the top of the file to the value or, for an item, to its list."""
    value: Any
    is_item: bool = False

    @property
    def identity(self) -> tuple[str, tuple[str, ...], str]:
        """What is the same for two settings that put the same value in the same place."""
        return self.path, tuple(self.keys), fingerprint(self.value)


class AgentSettings:
    """The settings files as they are for one project or, without one, for the user alone."""

    def __init__(
        self, project: str | None = None, planned: dict[str, dict[str, Any]] | None = None
    ) -> None:
        """`planned` has what some files are to hold, so that a change can be judged beforehand."""
        self.project = project
        self.stamps: dict[str, int] = {}
        """The stamp of each file or folder that was asked for, missing ones too."""
        self.variables: dict[str, str | None] = {}
        """The value of each environment variable that was asked for."""
        self.damaged: list[str] = []
        """The files that were asked for, and can't be read."""
        self._values = dict(planned or {})

    def watch(self, path: str) -> None:
        try:
            self.stamps[path] = cache.settled_stamp(os.stat(path))
        except OSError:
            self.stamps[path] = cache.MISSING

    def variable(self, name: str) -> str | None:
        self.variables[name] = os.environ.get(name)
        return self.variables[name]

    def values(self, path: str) -> dict[str, Any]:
        """Return what a JSON or TOML file says. A file that its agent can't read says nothing."""
        if path not in self._values:
            self.watch(path)
            self._values[path] = self._read(path)
        return self._values[path]

    def files(self, user: str, *in_project: str) -> list[str]:
        """Return the user's file, and then those of the project, which override it."""
        of_project = [os.path.normpath(f"{self.project}/{file}") for file in in_project]
        return list(dict.fromkeys([user_path(user), *(of_project if self.project else [])]))

    def last(self, paths: list[str], *keys: str) -> Setting | None:
        """Return a setting from the last of these files that has it."""
        for path in reversed(paths):
            value = value_at(self.values(path), *keys)
            if value is not None:
                return Setting(path, list(keys), value)
        return None

    def list_with(self, paths: list[str], item: str, *keys: str) -> Setting | None:
        """Return the item from the first of these files in which the list at the keys has it."""
        for path in paths:
            if item in list_at(self.values(path), *keys):
                return Setting(path, list(keys), item, is_item=True)
        return None

    def _read(self, path: str) -> dict[str, Any]:
        try:
            text = textfile.read(path, textfile.MAX_AGENT_SETTINGS_BYTES)
            return tomllib.loads(text) if path.endswith(".toml") else jsonc.loads(text)
        except (SksError, ValueError, RecursionError):
            if os.path.isfile(path):
                self.damaged.append(path)
            return {}


def user_path(written: str) -> str:
    """Return the path that is written with `~` or a variable at its start, as a shell writes it.

    `$APPLICATIONS` is where the system keeps the settings of desktop programs.
    """
    written = written.replace("$APPLICATIONS", _APPLICATIONS)
    movable = _MOVABLE.match(written)
    if movable is None:
        return places.from_env("", written.removeprefix("~"))
    start = places.from_env(movable["variable"], movable["default"].removeprefix("~"))
    return os.path.normpath(start + written[movable.end() :])


def variable_in(written: str) -> str | None:
    """Return the environment variable that moves a path, if there is one."""
    movable = _MOVABLE.match(written.replace("$APPLICATIONS", _APPLICATIONS))
    return movable["variable"] if movable else None


def is_absolute_path(value: Any) -> bool:
    return isinstance(value, str) and os.path.isabs(value) and "\0" not in value
