"""Parses the fields of the server form. Errors never repeat the input, which may hold a secret."""

import re

from sks.base import programs
from sks.base.errors import UsageError
from sks.base.message import Message

_PAIR = re.compile(r"""(?:export\s+)?["']?(?P<key>[\w.-]+)["']?\s*[=:]\s*(?P<value>.+)""")
_QUOTED = re.compile(r""""(.*)",?|'(.*)',?|“(.*)”""")


def parse_command(line: str) -> list[str]:
    try:
        return programs.split_command(line)
    except ValueError:
        raise UsageError(
            Message("The command has an unclosed quote, or ends in a backslash.")
        ) from None


def strip_quotes(text: str) -> str:
    """Remove the quotes that were pasted around a value."""
    quoted = _QUOTED.fullmatch(text.strip())
    return "".join(quoted.groups("")) if quoted else text.strip()


def parse_pairs(text: str) -> dict[str, str]:
    """Parse lines of `KEY=VALUE` or `Key: value`."""
    pairs = {}
    for number, line in enumerate(text.split("\n"), 1):
        stripped = line.strip()
        if match := _PAIR.fullmatch(
            stripped if stripped.count('"') > 2 else strip_quotes(stripped)
        ):
            pairs[match["key"]] = strip_quotes(match["value"])
        elif stripped:
            raise UsageError(
                Message("Line {number} must look like NAME=VALUE or Name: value.", number=number)
            )
    return pairs
