"""Reads agents' settings files, and tracks which files and variables were read, for caching."""

import os
import re
import tomllib
from copy import copy
from typing import Any, NamedTuple

from sks.base import app_paths, cache, textfile
from sks.base.errors import SksError
from sks.base.platforms import APPLICATIONS_FOLDER
from sks.formats import jsonc
from sks.formats.values import canonical_json, list_at, value_at

_VARIABLE_WITH_DEFAULT = re.compile(r"\$\{(?P<variable>\w+):-(?P<default>[^}]*)\}")


class Setting(NamedTuple):
    """A value and its location in a settings file."""

    path: str
    keys: list[str]
    """The nested keys that lead to the value, or to its list if `is_item`."""
    value: Any
    is_item: bool = False

    @property
    def identity(self) -> tuple[str, tuple[str, ...], str]:
        """Equal for two settings that put the same value in the same place."""
        return self.path, tuple(self.keys), canonical_json(self.value)


class AgentSettings:
    """The agents' settings for one project, or only the user's if `project` is None."""

    def __init__(
        self,
        project: str | None = None,
        planned: dict[str, dict[str, Any]] | None = None,
        start: str | None = None,
    ) -> None:
        """`planned` replaces the content of some files, to preview the effect of a change.

        `start` is the folder in which the agent is started, if that may not be the project's.
        """
        self.project = project
        self.start = start or project
        self.stamps: dict[str, int] = {}
        """The stamp of each path that was read, including missing ones."""
        self.variables: dict[str, str | None] = {}
        """The value of each environment variable that was read."""
        self.damaged: list[str] = []
        """The files that could not be parsed."""
        self._values = dict(planned or {})

    def as_if_start_were_project(self) -> "AgentSettings":
        """Return these settings without the files in parent folders. Reads are still tracked."""
        narrowed = copy(self)
        narrowed.project = self.start
        return narrowed

    def record_file_stamp(self, path: str) -> None:
        try:
            self.stamps[path] = cache.make_storable_stamp(os.stat(path))
        except OSError:
            self.stamps[path] = cache.MISSING

    def read_env_variable(self, name: str) -> str | None:
        self.variables[name] = os.environ.get(name)
        return self.variables[name]

    def read(self, path: str) -> dict[str, Any]:
        """Parse a JSON or TOML file. A missing or damaged one is empty, as it is to the agent."""
        if path not in self._values:
            self.record_file_stamp(path)
            self._values[path] = self._parse_file(path)
        return self._values[path]

    def list_user_and_project_files(
        self, user: str, *in_project: str, only_at_start: bool = False
    ) -> list[str]:
        """Return the user's file, followed by the project's and the start folder's."""
        folders = filter(None, [self.start] if only_at_start else [self.project, self.start])
        of_project = [
            os.path.normpath(f"{folder}/{file}") for folder in folders for file in in_project
        ]
        return list(dict.fromkeys([expand_user_path(user), *of_project]))

    def find_last(self, paths: list[str], *keys: str) -> Setting | None:
        """Return a setting from the last of these files that has it."""
        for path in reversed(paths):
            value = value_at(self.read(path), *keys)
            if value is not None:
                return Setting(path, list(keys), value)
        return None

    def find_list_item(self, paths: list[str], item: str, *keys: str) -> Setting | None:
        """Find the first file whose list at `keys` contains `item`."""
        for path in paths:
            if item in list_at(self.read(path), *keys):
                return Setting(path, list(keys), item, is_item=True)
        return None

    def _parse_file(self, path: str) -> dict[str, Any]:
        try:
            text = textfile.read(path, textfile.MAX_AGENT_SETTINGS_BYTES)
            return tomllib.loads(text) if path.endswith(".toml") else jsonc.loads(text)
        except (SksError, ValueError, RecursionError):
            if os.path.isfile(path):
                self.damaged.append(path)
            return {}


def expand_user_path(template: str) -> str:
    """Expand a path such as `${CODEX_HOME:-~/.codex}/config.toml`.

    `$APPLICATIONS` stands for the platform's settings folder for desktop applications.
    """
    template = template.replace("$APPLICATIONS", APPLICATIONS_FOLDER)
    match = _VARIABLE_WITH_DEFAULT.match(template)
    if match is None:
        return app_paths.folder_from_env("", template.removeprefix("~"))
    start = app_paths.folder_from_env(match["variable"], match["default"].removeprefix("~"))
    return os.path.normpath(start + template[match.end() :])


def find_leading_variable(template: str) -> str | None:
    """Return the environment variable that a path template starts with, if any."""
    match = _VARIABLE_WITH_DEFAULT.match(template.replace("$APPLICATIONS", APPLICATIONS_FOLDER))
    return match["variable"] if match else None


def is_absolute_path(value: Any) -> bool:
    return isinstance(value, str) and os.path.isabs(value) and "\0" not in value
