"""What the Agent Skills format demands of a header. The index notes which skills break it."""

import os
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from sks.skills.header import Header
from sks.skills.header.locate import key_of
from sks.skills.problem import Severity
from sks.skills.skill import is_skill_md

KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
MAX_NAME = 64
MAX_DESCRIPTION = 1024
NAME_PATTERN = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
UNEDITED_BODY = "Say here, step by step, what the agent should do."
"""What `new` writes where it is given no instructions."""

_MAX_COMPATIBILITY = 500


class Flaw(NamedTuple):
    """A problem whose file and line are still to be filled in."""

    key: str
    """The header key that it is about. The empty key stands for the whole file."""
    rule: str
    severity: Severity
    cause: str
    remedy: str


def flaws(header: Header, path: str) -> Iterator[Flaw]:
    if is_skill_md(path) and header.block:
        yield from _in_name(header.text("name"), os.path.basename(os.path.dirname(path)))
        yield from _in_lengths(header)
        yield from _in_keys(header.block.lines)


def _in_name(name: str, folder: str) -> Iterator[Flaw]:
    if not name:
        return
    name = unicodedata.normalize("NFKC", name)
    if len(name) > MAX_NAME:
        yield _name_format("error", f"The name has {len(name)} characters.")
    elif name != name.lower() or not all(part.isalnum() for part in name.split("-")):
        yield _name_format("error", f"The name {name!r} breaks the format.")
    elif not NAME_PATTERN.fullmatch(name):
        yield _name_format("warning", f"Some agents refuse the name {name!r}.")
    if name != unicodedata.normalize("NFKC", folder):
        yield Flaw(
            key="name",
            rule="name-mismatch",
            severity="error",
            cause=f"The name is {name!r}, but the folder is {folder!r}.",
            remedy="Rename one to match the other.",
        )


def _name_format(severity: Severity, cause: str) -> Flaw:
    remedy = f"Use up to {MAX_NAME} of a-z, 0-9 and single hyphens, with no hyphen at either end."
    return Flaw(key="name", rule="name-format", severity=severity, cause=cause, remedy=remedy)


def _in_lengths(header: Header) -> Iterator[Flaw]:
    length = len(header.text("description"))
    if length > MAX_DESCRIPTION:
        yield Flaw(
            key="description",
            rule="description-length",
            severity="error",
            cause=f"The description has {length} characters; the limit is {MAX_DESCRIPTION}.",
            remedy="Move detail into the body.",
        )
    compatibility = header.text("compatibility")
    fits = bool(compatibility) and len(compatibility) <= _MAX_COMPATIBILITY
    if "compatibility" in header.values and not fits:
        yield Flaw(
            key="compatibility",
            rule="compatibility",
            severity="error",
            cause=f"compatibility must be text of 1 to {_MAX_COMPATIBILITY} characters.",
            remedy="Write it as one short sentence.",
        )


def _in_keys(lines: list[str]) -> Iterator[Flaw]:
    for key in map(key_of, lines):
        if key != key.lower() and key.lower() in KEYS:
            yield Flaw(
                key=key.lower(),
                rule="key-case",
                severity="error",
                cause=f"Agents look for {key.lower()}, not {key}.",
                remedy="Write the key in lower case.",
            )
