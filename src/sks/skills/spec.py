"""Validates a header against the Agent Skills specification."""

import os
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from sks.base.message import Message
from sks.base.platforms import is_reserved_on_windows
from sks.skills.header import Header
from sks.skills.header.locate import parse_top_level_key
from sks.skills.problem import Severity
from sks.skills.skill import is_skill_md

SPEC_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
MAX_NAME = 64
MAX_DESCRIPTION = 1024
NAME_PATTERN = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
PLACEHOLDER_BODY = "Say here, step by step, what the agent should do."
"""The body that `sks new` writes by default."""

_MAX_COMPATIBILITY = 500


class Violation(NamedTuple):
    """A `Problem` without its file and line."""

    key: str
    """The header key that it concerns, or "" for the whole file."""
    rule: str
    severity: Severity
    cause: Message
    remedy: Message


def find_violations(header: Header, path: str) -> Iterator[Violation]:
    if is_skill_md(path) and header.block:
        yield from _check_name(header.text("name"), os.path.basename(os.path.dirname(path)))
        yield from _check_lengths(header)
        yield from _check_key_case(header.block.lines)


def _check_name(name: str, folder: str) -> Iterator[Violation]:
    if not name:
        return
    name = unicodedata.normalize("NFKC", name)
    if len(name) > MAX_NAME:
        yield _make_name_violation(
            "error", Message("The name has {count} characters.", count=len(name))
        )
    elif name != name.lower() or not all(part.isalnum() for part in name.split("-")):
        yield _make_name_violation(
            "error",
            Message("The name {name!r} is not valid under the Agent Skills format.", name=name),
        )
    elif not NAME_PATTERN.fullmatch(name):
        yield _make_name_violation(
            "warning", Message("Some agents reject the name {name!r}.", name=name)
        )
    if is_reserved_on_windows(folder) and NAME_PATTERN.fullmatch(folder):
        yield Violation(
            key="name",
            rule="name-format",
            severity="warning",
            cause=Message(
                "Windows reserves the name {name!r}, so git can't check it out there.", name=folder
            ),
            remedy=Message("Rename the skill and its folder."),
        )
    if name != unicodedata.normalize("NFKC", folder):
        yield Violation(
            key="name",
            rule="name-mismatch",
            severity="error",
            cause=Message(
                "The name is {name!r}, but the folder is {folder!r}.", name=name, folder=folder
            ),
            remedy=Message("Rename one to match the other."),
        )


def _make_name_violation(severity: Severity, cause: Message) -> Violation:
    remedy = Message(
        "Use up to {limit} of a-z, 0-9 and single hyphens, with no hyphen at either end.",
        limit=MAX_NAME,
    )
    return Violation(key="name", rule="name-format", severity=severity, cause=cause, remedy=remedy)


def _check_lengths(header: Header) -> Iterator[Violation]:
    length = len(header.text("description"))
    if length > MAX_DESCRIPTION:
        yield Violation(
            key="description",
            rule="description-length",
            severity="error",
            cause=Message(
                "The description has {length} characters; the limit is {limit}.",
                length=length,
                limit=MAX_DESCRIPTION,
            ),
            remedy=Message("Move detail into the body."),
        )
    compatibility = header.text("compatibility")
    fits = bool(compatibility) and len(compatibility) <= _MAX_COMPATIBILITY
    if "compatibility" in header.values and not fits:
        yield Violation(
            key="compatibility",
            rule="compatibility",
            severity="error",
            cause=Message(
                "compatibility must be text of 1 to {limit} characters.", limit=_MAX_COMPATIBILITY
            ),
            remedy=Message("Write it as one short sentence."),
        )


def _check_key_case(lines: list[str]) -> Iterator[Violation]:
    for key in map(parse_top_level_key, lines):
        if key != key.lower() and key.lower() in SPEC_KEYS:
            yield Violation(
                key=key.lower(),
                rule="key-case",
                severity="error",
                cause=Message(
                    "Agents look for {key}, not {written}.", key=key.lower(), written=key
                ),
                remedy=Message("Write the key in lower case."),
            )
