"""Edits values in a JSON or TOML settings file, preserving all other text."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from sks.base.error_codes import ErrorCode
from sks.base.errors import SksError
from sks.base.message import Message
from sks.formats import jsonc, tomltext
from sks.formats.exact_text import EditableText
from sks.formats.values import nest_under_keys

_PARSE_ERRORS = (ValueError, TOMLKitError, RecursionError)
_MAX_SINGLE_EDITS = 20  # each edit parses the whole text, so a map with more changes is rewritten


class SettingsFile:
    """A parsed settings file. For a missing file, `data` is None and `values` is empty."""

    def __init__(self, path: str, data: bytes | None) -> None:
        self.path = path
        self.data = data
        self._is_toml = path.endswith(".toml")
        self._source = EditableText(self.data or b"", path)
        try:
            self.values = self._parse_text(self._source.text)
        except _PARSE_ERRORS as error:
            cause = Message("it can't be parsed ({error})", error=error)
            raise EditRefusedError(self.path, cause, "damaged_file") from None

    def render(self, values: dict[str, Any]) -> bytes:
        """Return the file's bytes with these values, rewriting only the parts that differ."""
        assign = tomltext.set_value if self._is_toml else jsonc.set_value
        text = self._source.text
        try:
            for keys, value in _diff_values([], self.values, values):
                text = assign(text, keys, value)
            if drop_empty(self._parse_text(text)) != drop_empty(values):
                raise ValueError("its layout is one that sks can't edit safely")
        except _PARSE_ERRORS as error:
            raise EditRefusedError(self.path, error, "write_failed") from None
        self._source.lines = [text]
        return self._source.to_bytes()

    def _parse_text(self, text: str) -> dict[str, Any]:
        return tomllib.loads(text) if self._is_toml else jsonc.loads(text)


class EditRefusedError(SksError):
    """A settings file can't be edited safely."""

    def __init__(self, path: str, cause: Exception | str, code: ErrorCode) -> None:
        super().__init__(Message("{path} was not changed: {cause}.", path=path, cause=cause), code)
        self.path = path


@contextmanager
def add_advice_on_refusal(path: str, advice: str) -> Iterator[None]:
    """Append advice to the message if an edit of this file is refused."""
    try:
        yield
    except EditRefusedError as error:
        if error.path != path:
            raise
        raise SksError(
            Message("{error} {advice}", error=error, advice=advice), error.code
        ) from None


def _diff_values(keys: list[str], old: Any, new: Any) -> Iterator[tuple[list[str], Any]]:
    """Yield the keys and new value of each part that differs. None means removed."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        yield keys, new
        return
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    if keys and len(changed) > _MAX_SINGLE_EDITS:
        yield keys, new
        return
    for key in changed:
        yield from _diff_values([*keys, key], old.get(key), new.get(key))


def drop_empty(value: Any) -> Any:
    """Remove empty maps and lists, which TOML can't always represent."""
    if not isinstance(value, dict):
        return value
    members = {key: drop_empty(member) for key, member in value.items()}
    return {key: member for key, member in members.items() if member not in ({}, [])}


def format_snippet(path: str, keys: list[str], value: Any) -> str:
    """Format one setting as text that the user can paste into the file."""
    whole = nest_under_keys(keys, value)
    return tomlkit.dumps(whole) if path.endswith(".toml") else json.dumps(whole, indent=2)


def format_inline(path: str, keys: list[str], value: Any) -> str:
    """Format one setting on one line, for a message."""
    if not path.endswith(".toml"):
        return json.dumps(nest_under_keys(keys, value))
    *parents, last = keys
    inline = tomlkit.inline_table()
    inline[last] = value
    line = inline.as_string().removeprefix("{").removesuffix("}")
    return f"{line}, under [{'.'.join(parents)}]" if parents else line
