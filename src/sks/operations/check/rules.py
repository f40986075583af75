"""Rules for one skill: the Agent Skills format, its wording, files, tags and arguments."""

import os
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from sks.formats import tool_limits
from sks.formats.booleans import parse_boolean
from sks.operations.check import missing_files, wording
from sks.skills import allowed_tags, arguments
from sks.skills.cost import tokens
from sks.skills.document import Document
from sks.skills.header import DISABLED_KEY, Header
from sks.skills.header.locate import key_of
from sks.skills.problem import Problem, Severity

MAX_NAME = 64
MAX_DESCRIPTION = 1024
NAME_PATTERN = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")

_SPEC_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_MAX_COMPATIBILITY = 500
_ADVISED_LINES = 500
_ADVISED_TOKENS = 5000
_HASH_IN_DESCRIPTION = re.compile(r"""description:\s+[^\s"'|>].*?\s#[^\s#]""")


class _Flaw(NamedTuple):
    """A problem whose file and line are still to be filled in."""

    key: str
    """The header key that it is about. The empty key stands for the whole file."""
    rule: str
    severity: Severity
    cause: str
    remedy: str


def findings(document: Document, allowed: set[str] | None) -> Iterator[Problem]:
    """Report each rule that the skill breaks. `allowed` holds the tags that it may have."""
    flaws = [*_in_any_skill(document.header, allowed), *_in_wording(document)]
    yield from _located(document, flaws)
    yield from format_findings(document)
    yield from missing_files.findings(document)


def format_findings(document: Document) -> Iterator[Problem]:
    """Report what breaks the Agent Skills format. No other rule of this module gives an error."""
    header, skill = document.header, document.skill
    flaws: list[_Flaw] = []
    if skill.folder and header.block:
        flaws += _in_name(header.text("name"), os.path.basename(skill.folder))
        flaws += _in_lengths(header)
        flaws += _in_types(header)
        flaws += _in_spelling(header.block.lines)
        flaws += _in_portability(document)
    return _located(document, flaws)


def _located(document: Document, flaws: list[_Flaw]) -> Iterator[Problem]:
    for flaw in flaws:
        line = document.header.line_of(flaw.key)
        yield Problem(document.skill.path, line, flaw.rule, flaw.cause, flaw.remedy, flaw.severity)


def _in_any_skill(header: Header, allowed: set[str] | None) -> Iterator[_Flaw]:
    """Apply the rules that hold for scripts too."""
    if strangers := allowed_tags.outside(header.tags, allowed):
        yield _Flaw(
            key="tags",
            rule="unknown-tag",
            severity="warning",
            cause=f"allowed_tags does not have {', '.join(strangers)}.",
            remedy="Use an allowed tag, or allow this one.",
        )
    if parse_boolean(header.values.get(DISABLED_KEY) or "no") is None:
        cause = f"{DISABLED_KEY} is neither true nor false, so it counts as false."
        yield _wrong_type(DISABLED_KEY, cause, remedy="Write true or false.")
    yield from _in_arguments(arguments.declared(header))


def _in_arguments(declared: arguments.Declared) -> Iterator[_Flaw]:
    for cause in tool_limits.refused_arguments(argument.name for argument in declared.arguments):
        yield _Flaw(
            key="args",
            rule="argument-name",
            severity="warning",
            cause=cause,
            remedy="Rename it, so that the skill can be a tool.",
        )
    for cause in declared.flaws:
        yield _Flaw(
            key="args",
            rule="invalid-args",
            severity="warning",
            cause=cause,
            remedy="Mend it, so that the skill can be run.",
        )


def _in_wording(document: Document) -> Iterator[_Flaw]:
    is_described = bool(document.header.text("description"))
    if is_described and (cause := wording.vagueness(document.skill)):
        yield _Flaw(
            key="description",
            rule="vague-description",
            severity="warning",
            cause=cause,
            remedy="Say what it does and when to use it, or add triggers or keywords.",
        )


def _in_name(name: str, folder: str) -> Iterator[_Flaw]:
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
        yield _Flaw(
            key="name",
            rule="name-mismatch",
            severity="error",
            cause=f"The name is {name!r}, but the folder is {folder!r}.",
            remedy="Rename one to match the other.",
        )


def _name_format(severity: Severity, cause: str) -> _Flaw:
    remedy = f"Use up to {MAX_NAME} of a-z, 0-9 and single hyphens, with no hyphen at either end."
    return _Flaw(key="name", rule="name-format", severity=severity, cause=cause, remedy=remedy)


def _in_lengths(header: Header) -> Iterator[_Flaw]:
    length = len(header.text("description"))
    if length > MAX_DESCRIPTION:
        yield _Flaw(
            key="description",
            rule="description-length",
            severity="error",
            cause=f"The description has {length} characters; the limit is {MAX_DESCRIPTION}.",
            remedy="Move detail into the body.",
        )
    compatibility = header.text("compatibility")
    fits = bool(compatibility) and len(compatibility) <= _MAX_COMPATIBILITY
    if "compatibility" in header.values and not fits:
        yield _Flaw(
            key="compatibility",
            rule="compatibility",
            severity="error",
            cause=f"compatibility must be text of 1 to {_MAX_COMPATIBILITY} characters.",
            remedy="Write it as one short sentence.",
        )


def _in_types(header: Header) -> Iterator[_Flaw]:
    if not _is_map_of_texts(header.values.get("metadata") or {}):
        cause = "metadata must map names to text."
        yield _wrong_type("metadata", cause, remedy="Write each list as `a, b`, in quotes.")
    for key in ("license", "allowed-tools"):
        if not isinstance(header.values.get(key, ""), str):
            yield _wrong_type(key, cause=f"{key} must be text.", remedy="Write it on one line.")


def _is_map_of_texts(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(inner, str) for inner in value.values())


def _wrong_type(key: str, cause: str, remedy: str) -> _Flaw:
    return _Flaw(key, rule="field-type", severity="warning", cause=cause, remedy=remedy)


def _in_spelling(lines: list[str]) -> Iterator[_Flaw]:
    """Report header lines that `sks` understands, but other agents misread."""
    for key in map(key_of, lines):
        if key != key.lower() and key.lower() in _SPEC_KEYS:
            yield _Flaw(
                key=key.lower(),
                rule="key-case",
                severity="error",
                cause=f"Agents look for {key.lower()}, not {key}.",
                remedy="Write the key in lower case.",
            )
    if any(_HASH_IN_DESCRIPTION.match(line[:4000]) for line in lines):
        cause = "Other agents read ` #` as the start of a comment, and cut the description there."
        yield _Flaw(
            key="description",
            rule="hash-in-value",
            severity="warning",
            cause=cause,
            remedy="Put the description in quotes.",
        )


def _in_portability(document: Document) -> Iterator[_Flaw]:
    """Report a file name, keys or a length that some agents don't take."""
    file_name = os.path.basename(document.skill.path)
    if file_name != "SKILL.md":
        yield _Flaw(
            key="",
            rule="file-name",
            severity="warning",
            cause=f"Agents look for SKILL.md, not {file_name}.",
            remedy="Rename the file.",
        )
    if extra := sorted(document.header.values.keys() - _SPEC_KEYS):
        yield _Flaw(
            key=extra[0],
            rule="extra-keys",
            severity="note",
            cause=f"Keys outside the Agent Skills format: {', '.join(extra)}.",
            remedy="claude.ai refuses them; metadata takes any.",
        )
    if document.body.count("\n") > _ADVISED_LINES or tokens(document.body) > _ADVISED_TOKENS:
        cause = f"The body is over the advised {_ADVISED_LINES} lines or {_ADVISED_TOKENS} tokens."
        remedy = "Move detail into references/."
        yield _Flaw(key="", rule="long-body", severity="note", cause=cause, remedy=remedy)
