"""Changes values in an agent's JSON or TOML settings, and leaves all other text as it is."""

import json
import os
import tomllib
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from sks.base import files, places, textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.formats import jsonc, tomltext
from sks.formats.exact_text import ExactText

MAX_BYTES = 256 << 20  # ~/.claude.json also holds history
_FAILURES = (ValueError, TOMLKitError, RecursionError)
_MOST_SINGLE_EDITS = 20  # each reads the whole text, so a map with more changes is written anew


class SettingsFile:
    """One settings file as it is now. A missing one has no `data` and no `values`."""

    def __init__(self, path: str, advice: str = "") -> None:
        """Read the file. `advice` ends the message of any failure to read or edit it."""
        self.path = path
        self.data = textfile.read_bytes(path, MAX_BYTES) if os.path.lexists(path) else None
        self._advice = advice
        self._is_toml = path.endswith(".toml")
        self._source = ExactText(self.data or b"", path)
        try:
            self.values = self._parsed(self._source.text)
        except _FAILURES as error:
            raise SksError(self.refusal(error), "damaged_file") from None

    def with_values(self, values: dict[str, Any]) -> bytes:
        """Return the file's bytes with these values, rewritten only where they differ."""
        assign = tomltext.assign if self._is_toml else jsonc.assign
        text = self._source.text
        try:
            for keys, value in _differences([], self.values, values):
                text = assign(text, keys, value)
            if _without_empty(self._parsed(text)) != _without_empty(values):
                raise ValueError("it is written in a way that sks can't edit")
        except _FAILURES as error:
            raise SksError(self.refusal(error), "write_failed") from None
        self._source.lines = [text]
        return self._source.encoded()

    def write(self, data: bytes) -> None:
        """Write the file. A new one among the user's own settings is for their eyes only."""
        is_users_own = is_inside(self.path, places.home()) and not _is_in_repository(self.path)
        files.write(self.path, data, 0o600 if is_users_own and self.data is None else None)

    def refusal(self, cause: Exception) -> str:
        return f"{self.path} was left alone: {cause}. {self._advice}".strip()

    def _parsed(self, text: str) -> dict[str, Any]:
        return tomllib.loads(text) if self._is_toml else jsonc.loads(text)


def _is_in_repository(path: str) -> bool:
    return places.git_root(os.path.dirname(path)) not in (None, places.home())


def _differences(keys: list[str], old: Any, new: Any) -> Iterator[tuple[list[str], Any]]:
    """Yield the path and the new value of each part that differs. None stands for no value."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        yield keys, new
        return
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    if keys and len(changed) > _MOST_SINGLE_EDITS:
        yield keys, new
        return
    for key in changed:
        yield from _differences([*keys, key], old.get(key), new.get(key))


def _without_empty(value: Any) -> Any:
    """Return the value less its empty maps and lists, which TOML may have no text for."""
    if not isinstance(value, dict):
        return value
    members = {key: _without_empty(member) for key, member in value.items()}
    return {key: member for key, member in members.items() if member not in ({}, [])}


class Setting:
    """One key in a settings file. `keys` lead to it from the top, as `["mcpServers", "sks"]` do."""

    def __init__(self, path: str, keys: list[str]) -> None:
        self.path = path
        self.keys = keys
        self._is_toml = path.endswith(".toml")

    def edit(
        self, change: Callable[[Any], Any], *, advice: str, private: bool, dry_run: bool
    ) -> bool:
        """Replace the value with what `change` makes of it, and tell whether that is different.

        None stands for no value, in both directions. If `change` raises `ValueError`, or the file
        can't be edited safely, it is left alone, and the error ends with `advice`. A file that is
        `private` is created for the user's eyes only. The caller holds `writing.exclusively`.
        """
        file = SettingsFile(self.path, advice)
        values = deepcopy(file.values)
        *parents, last = self.keys
        holder = values
        try:
            for key in parents:
                holder = holder.setdefault(key, {})
                if not isinstance(holder, dict):
                    raise ValueError(f"its {key} is not a map")
            old = holder.pop(last, None)
            new = change(old)
        except ValueError as error:
            raise SksError(file.refusal(error), "already_exists") from None
        if new == old:
            return False
        if new is not None:
            holder[last] = new
        data = file.with_values(values)
        if not dry_run:
            files.write(self.path, data, 0o600 if private and file.data is None else None)
        return True

    def pasteable(self, value: Any) -> str:
        """Return the text of a file that has only this setting."""
        whole = _nested(self.keys, value)
        return tomlkit.dumps(whole) if self._is_toml else json.dumps(whole, indent=2)

    def on_one_line(self, value: Any) -> str:
        """Return the setting as a message can show it."""
        if not self._is_toml:
            return json.dumps(_nested(self.keys, value))
        *parents, last = self.keys
        inline = tomlkit.inline_table()
        inline[last] = value
        line = inline.as_string().removeprefix("{").removesuffix("}")
        return f"{line}, under [{'.'.join(parents)}]" if parents else line


def _nested(keys: list[str], value: Any) -> Any:
    for key in reversed(keys):
        value = {key: value}
    return value
