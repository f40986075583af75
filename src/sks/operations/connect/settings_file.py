"""Changes one key in an agent's JSON or TOML settings, and leaves all other text as it is."""

import json
import os
from collections.abc import Callable
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from sks.base import files, textfile
from sks.base.errors import SksError
from sks.formats import jsonc
from sks.formats.exact_text import ExactText

_MAX_BYTES = 256 << 20  # ~/.claude.json also holds history
_FAILURES = (ValueError, TOMLKitError, RecursionError)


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
        exists = os.path.exists(self.path)
        data = textfile.read_bytes(self.path, _MAX_BYTES) if exists else b""
        source = ExactText(data, self.path)
        text = self._edited(source.text, change, advice)
        if text == source.text:
            return False
        if not dry_run:
            source.lines = [text]
            files.write(self.path, source.encoded(), 0o600 if private and not exists else None)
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

    def _edited(self, text: str, change: Callable[[Any], Any], advice: str) -> str:
        refusal = f"{self.path} was left alone"
        try:
            old = self._value_in(text)
        except _FAILURES as error:
            raise SksError(f"{refusal}: {error}. {advice}", "damaged_file") from None
        try:
            new = change(old)
            if new == old:
                return text
            if self._is_toml:
                return _assign_in_toml(text, self.keys, old, new)
            return jsonc.assign(text, self.keys, new)
        except _FAILURES as error:
            raise SksError(f"{refusal}: {error}. {advice}", "already_exists") from None

    def _value_in(self, text: str) -> Any:
        *parents, last = self.keys
        holder = tomlkit.parse(text).unwrap() if self._is_toml else jsonc.loads(text)
        for key in parents:
            holder = holder.get(key, {})
            if not isinstance(holder, dict):
                kind = "a table" if self._is_toml else "an object"
                raise ValueError(f"its {key} is not {kind}")
        return holder.get(last)


def _nested(keys: list[str], value: Any) -> Any:
    for key in reversed(keys):
        value = {key: value}
    return value


def _assign_in_toml(text: str, keys: list[str], old: Any, new: Any) -> str:
    if old is None and isinstance(new, dict):
        document = tomlkit.parse(_with_table_added(text, keys, new))
    else:
        document = tomlkit.parse(text)
        *parents, last = keys
        holder: Any = document
        for key in parents:
            holder = holder.setdefault(key, {})
        _replace(holder, last, old, new)
    edited = tomlkit.dumps(document)
    if _comment_lines(text) - _comment_lines(edited):
        raise ValueError("a comment would be lost")
    return edited


def _replace(holder: Any, key: str, old: Any, new: Any) -> None:
    """Change a value in a TOML table. Of a value that is a table, only what differs is touched."""
    if new is None:
        del holder[key]
    elif isinstance(old, dict) and isinstance(new, dict):
        for inner in old | new:
            if old.get(inner) != new.get(inner):
                _replace(holder[key], inner, old.get(inner), new.get(inner))
    else:
        holder[key] = new


def _with_table_added(text: str, keys: list[str], table: dict[str, Any]) -> str:
    """Return the text with a table at its end, after an empty line."""
    added = tomlkit.dumps(_nested(keys, table))
    if text.endswith("\n"):
        added = "\n" + added
    elif text:
        added = "\n\n" + added
    if "\r\n" in text:
        added = added.replace("\n", "\r\n")
    return text + added


def _comment_lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines() if line.lstrip().startswith("#")}
