"""Reads a server's fields as people type them into a form. No error repeats what was typed."""

import os
import re
import shlex

from sks.base.errors import UsageError

_PAIR = re.compile(r"(?P<key>[\w.-]+)\s*[=:]\s*(?P<value>.+)")


def command(line: str) -> list[str]:
    """Return the words of a command line, which is quoted as in a POSIX shell."""
    try:
        return shlex.split(line)
    except ValueError:
        raise UsageError("The command has an open quote, or ends in a backslash.") from None


def url(text: str) -> str | None:
    return text.strip() or None


def folder(text: str) -> str | None:
    return os.path.expanduser(text.strip()) or None


def pairs(text: str, what: str) -> dict[str, str]:
    """Return lines of `KEY=VALUE` or `Key: value` as a map. `what` names them in an error."""
    found = {}
    for number, line in enumerate(text.split("\n"), 1):
        if match := _PAIR.fullmatch(line.strip()):
            found[match["key"]] = match["value"]
        elif line.strip():
            raise UsageError(f"Line {number} of the {what} needs a name, then = or :, and a value.")
    return found
