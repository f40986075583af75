"""Reads and writes triggers as JSON Lines."""

import json
from typing import NamedTuple

from sks.base.textfile import with_unix_line_ends
from sks.operations.triggers.plain_text import is_plain


class Line(NamedTuple):
    name: str
    triggers: list[str]
    description_hash: str | None = None
    """Says which skill is meant, where several with different descriptions share the name."""

    def record(self) -> dict[str, object]:
        return {key: value for key, value in self._asdict().items() if value is not None}


class BadLine(NamedTuple):
    line: int
    cause: str


def parse(text: str) -> tuple[list[Line], list[BadLine]]:
    """Return the lines that can be used, and what is wrong with the others."""
    good, bad = [], []
    for number, line in enumerate(with_unix_line_ends(text).split("\n"), 1):
        # Files that were joined have a byte order mark at the start of each part.
        if content := line.lstrip("\ufeff").strip():
            try:
                good.append(_parse_line(content))
            except ValueError as error:
                bad.append(BadLine(number, str(error)))
    return good, bad


def _parse_line(text: str) -> Line:
    if not text.startswith("{"):
        raise ValueError('Each line must be one object, {"name": …, "triggers": […]}.')
    try:
        row = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"It is not JSON: {error.msg} (column {error.colno}).") from None
    except RecursionError:
        raise ValueError("It is nested too deeply.") from None
    name, key = row.get("name"), row.get("description_hash")
    if not isinstance(name, str) or not name.strip():
        raise ValueError('"name" must be the name of a skill.')
    if not isinstance(key, str | None):
        raise ValueError('"description_hash" must be text.')
    return Line(name.strip(), _checked_triggers(row.get("triggers")), key)


def _checked_triggers(triggers: object) -> list[str]:
    if not isinstance(triggers, list) or not all(isinstance(item, str) for item in triggers):
        raise ValueError('"triggers" must be a list of texts.')
    if not all(map(is_plain, triggers)):
        raise ValueError("A trigger holds a control character.")
    filled = [" ".join(trigger.split()) for trigger in triggers if trigger.strip()]
    if not filled:
        raise ValueError('"triggers" is empty. `sks triggers clear` removes triggers.')
    return filled
