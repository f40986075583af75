"""Reads the file of variables that an entry names as its `envFile`."""

import os
import re

from sks.base import textfile
from sks.base.errors import SksError

_ASSIGNMENT = re.compile(r"(?:export\s+)?(?P<name>[\w.-]+)\s*=(?P<value>.*)")
_QUOTED = re.compile(r"""(?:"(?P<double>(?:[^"\\]|\\.)*)"|'(?P<single>[^']*)')\s*(?:#.*)?""")
_ESCAPE = re.compile(r'\\([n"\\])')
_COMMENT = re.compile(r"\s#")


def read(path: str) -> dict[str, str]:
    """Return the file's variables. An error names a line by number, as it may hold a secret."""
    if not os.path.isabs(path):
        raise SksError("its envFile is a relative path. Make it absolute", "server_error")
    if not os.path.isfile(path):
        raise SksError(f"its envFile {path} does not exist", "server_error")
    values = {}
    for number, line in enumerate(map(str.strip, textfile.read(path).splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        assignment = _ASSIGNMENT.fullmatch(line)
        value = _unquoted(assignment["value"]) if assignment else None
        if assignment is None or value is None:
            raise SksError(f"line {number} of {path} is not KEY=VALUE", "server_error")
        values[assignment["name"]] = value
    return values


def _unquoted(written: str) -> str | None:
    """Return a value without its quotes and comment, or None if a quote is left open."""
    if not written.lstrip().startswith(("'", '"')):
        return _COMMENT.split(written)[0].strip()
    quoted = _QUOTED.fullmatch(written.lstrip())
    if quoted is None:
        return None
    if quoted["double"] is None:
        return quoted["single"]
    return _ESCAPE.sub(lambda escape: escape[1].replace("n", "\n"), quoted["double"])
