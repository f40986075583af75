"""Rules for one skill: the Agent Skills format, links to its files, its tags and its arguments."""

import os
import re
import unicodedata
from collections.abc import Iterator

from sks.formats import markdown
from sks.formats.booleans import parse_boolean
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
_ADVISED_LINES, _ADVISED_TOKENS = 500, 5000
_PLACEHOLDER = re.compile(r"[{}<>$*]|\.\.\.|…")

_Finding = tuple[str, str, Severity, str, str]
"""The header key that it is about, a rule id, a severity, a cause and a remedy."""


def findings(document: Document, allowed: set[str] | None) -> Iterator[Problem]:
    header, skill = document.header, document.skill
    found = list(_general(header, allowed))
    if skill.folder and header.block:
        found += _name(header.text("name"), os.path.basename(skill.folder))
        found += _format(document)
    for key, rule, severity, cause, remedy in found:
        yield Problem(skill.path, header.line_of(key), rule, cause, remedy, severity)
    if skill.folder:
        yield from _broken_links(document, skill.folder)


def _general(header: Header, allowed: set[str] | None) -> Iterator[_Finding]:
    if strangers := allowed_tags.outside(header.tags, allowed):
        cause = f"allowed_tags does not have {', '.join(strangers)}."
        yield "tags", "unknown-tag", "warning", cause, "Use an allowed tag, or allow this one."
    if parse_boolean(header.values.get(DISABLED_KEY) or "no") is None:
        cause = f"{DISABLED_KEY} is neither true nor false, so it counts as false."
        yield DISABLED_KEY, "field-type", "warning", cause, "Write true or false."
    for flaw in arguments.declared(header)[1]:
        yield "args", "invalid-args", "warning", flaw, "Mend it, so that the skill can be run."


def _name(name: str, folder: str) -> Iterator[_Finding]:
    if not name:
        return
    name = unicodedata.normalize("NFKC", name)
    remedy = f"Use up to {MAX_NAME} of a-z, 0-9 and single hyphens, with no hyphen at either end."
    if len(name) > MAX_NAME:
        yield "name", "name-format", "error", f"The name has {len(name)} characters.", remedy
    elif name != name.lower() or not all(part.isalnum() for part in name.split("-")):
        yield "name", "name-format", "error", f"The name {name!r} breaks the format.", remedy
    elif not NAME_PATTERN.fullmatch(name):
        yield "name", "name-format", "warning", f"Some agents refuse the name {name!r}.", remedy
    if name != unicodedata.normalize("NFKC", folder):
        cause = f"The name is {name!r}, but the folder is {folder!r}."
        yield "name", "name-mismatch", "error", cause, "Rename one to match the other."


def _format(document: Document) -> Iterator[_Finding]:
    header = document.header
    values, lines = header.values, header.block.lines if header.block else []
    if (length := len(header.text("description"))) > MAX_DESCRIPTION:
        cause = f"The description has {length} characters; the limit is {MAX_DESCRIPTION}."
        yield "description", "description-length", "error", cause, "Move detail into the body."
    if (
        "compatibility" in values
        and not 0 < len(header.text("compatibility")) <= _MAX_COMPATIBILITY
    ):
        cause = f"compatibility must be text of 1 to {_MAX_COMPATIBILITY} characters."
        yield "compatibility", "compatibility", "error", cause, "Write it as one short sentence."
    metadata = values.get("metadata") or {}
    if not isinstance(metadata, dict) or not all(isinstance(it, str) for it in metadata.values()):
        cause = "metadata must map names to text."
        yield "metadata", "field-type", "warning", cause, "Write each list as `a, b`, in quotes."
    for key in ("license", "allowed-tools"):
        if not isinstance(values.get(key, ""), str):
            yield key, "field-type", "warning", f"{key} must be text.", "Write it on one line."
    if (name := os.path.basename(document.skill.path)) != "SKILL.md":
        cause = f"Agents look for SKILL.md, not {name}."
        yield "", "file-name", "warning", cause, "Rename the file."
    for key in filter(None, map(key_of, lines)):
        if key != key.lower() and key.lower() in _SPEC_KEYS:
            cause = f"Agents look for {key.lower()}, not {key}."
            yield key.lower(), "key-case", "error", cause, "Write the key in lower case."
    if any(re.match(r"""description:\s+[^\s"'|>].*?\s#[^\s#]""", line[:4000]) for line in lines):
        cause = "Other agents read ` #` as the start of a comment, and cut the description there."
        yield "description", "hash-in-value", "warning", cause, "Put the description in quotes."
    if extra := sorted(values.keys() - _SPEC_KEYS):
        cause = f"Keys outside the Agent Skills format: {', '.join(extra)}."
        yield extra[0], "extra-keys", "note", cause, "claude.ai refuses them; metadata takes any."
    if document.body.count("\n") > _ADVISED_LINES or tokens(document.body) > _ADVISED_TOKENS:
        cause = f"The body is over the advised {_ADVISED_LINES} lines or {_ADVISED_TOKENS} tokens."
        yield "", "long-body", "note", cause, "Move detail into references/."


def _broken_links(document: Document, folder: str) -> Iterator[Problem]:
    body = document.body
    first_line = document.text.count("\n") - body.count("\n") + 1
    for line, target in markdown.local_links(body):
        is_file = "." in target or "/" in target  # `[text](url)` is an example, not a link
        bundled = is_file and not target.startswith("..") and not _PLACEHOLDER.search(target)
        if bundled and not os.path.exists(os.path.join(folder, target)):
            cause, remedy = (
                f"It links to {target}, which is missing.",
                "Add the file or mend the link.",
            )
            yield Problem(
                document.skill.path, first_line + line, "broken-link", cause, remedy, "warning"
            )
