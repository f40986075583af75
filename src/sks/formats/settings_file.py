"""Changes values in a JSON or TOML file of settings, and leaves all other text as it is."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from sks.base.errors import SksError
from sks.formats import jsonc, tomltext
from sks.formats.exact_text import ExactText
from sks.formats.values import nested

_FAILURES = (ValueError, TOMLKitError, RecursionError)
_MOST_SINGLE_EDITS = 20  # each reads the whole text, so a map with more changes is written again


class SettingsFile:
    """The content of one settings file. A missing one has no `data` and no `values`."""

    def __init__(self, path: str, data: bytes | None) -> None:
        self.path = path
        self.data = data
        self._is_toml = path.endswith(".toml")
        self._source = ExactText(self.data or b"", path)
        try:
            self.values = self._parsed(self._source.text)
        except _FAILURES as error:
            raise SksError(refusal(self.path, error), "damaged_file") from None

    def with_values(self, values: dict[str, Any]) -> bytes:
        """Return the file's bytes with these values, rewritten only where they differ."""
        assign = tomltext.assign if self._is_toml else jsonc.assign
        text = self._source.text
        try:
            for keys, value in _differences([], self.values, values):
                text = assign(text, keys, value)
            if without_empty(self._parsed(text)) != without_empty(values):
                raise ValueError("it is written in a way that sks can't edit")
        except _FAILURES as error:
            raise SksError(refusal(self.path, error), "write_failed") from None
        self._source.lines = [text]
        return self._source.encoded()

    def _parsed(self, text: str) -> dict[str, Any]:
        return tomllib.loads(text) if self._is_toml else jsonc.loads(text)


def refusal(path: str, cause: Exception | str) -> str:
    return f"{path} was left alone: {cause}."


@contextmanager
def advising(path: str, advice: str) -> Iterator[None]:
    """End the message of any refusal to edit this file with the advice."""
    try:
        yield
    except SksError as error:
        if not str(error).startswith(f"{path} was left alone"):
            raise
        raise SksError(f"{error} {advice}", error.code) from None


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


def without_empty(value: Any) -> Any:
    """Return the value less its empty maps and lists, which TOML may have no text for."""
    if not isinstance(value, dict):
        return value
    members = {key: without_empty(member) for key, member in value.items()}
    return {key: member for key, member in members.items() if member not in ({}, [])}


def pasteable(path: str, keys: list[str], value: Any) -> str:
    """Return the text of a file that has only this setting."""
    whole = nested(keys, value)
    return tomlkit.dumps(whole) if path.endswith(".toml") else json.dumps(whole, indent=2)


def on_one_line(path: str, keys: list[str], value: Any) -> str:
    """Return a setting as a message can show it."""
    if not path.endswith(".toml"):
        return json.dumps(nested(keys, value))
    *parents, last = keys
    inline = tomlkit.inline_table()
    inline[last] = value
    line = inline.as_string().removeprefix("{").removesuffix("}")
    return f"{line}, under [{'.'.join(parents)}]" if parents else line
