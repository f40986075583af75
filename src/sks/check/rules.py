"""Rules for one skill: the Agent Skills format, its wording, files, tags and arguments."""

import os
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from sks.base import places
from sks.base.iterables import first_by
from sks.base.paths import is_inside, lineage
from sks.check.vague_or_alike import vagueness
from sks.formats import markdown
from sks.formats.tools import refused_arguments
from sks.formats.yamltext import parse_boolean
from sks.skills import arguments, tagging
from sks.skills.document import Document
from sks.skills.header import DISABLED_KEY, Header
from sks.skills.header.locate import key_of
from sks.skills.problem import Problem, Severity
from sks.skills.skill import tokens

MAX_NAME = 64
MAX_DESCRIPTION = 1024
NAME_PATTERN = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")

_SPEC_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_MAX_COMPATIBILITY = 500
_ADVISED_LINES = 500
_ADVISED_TOKENS = 5000
_HASH_IN_DESCRIPTION = re.compile(r"""description:\s+[^\s"'|>].*?\s#[^\s#]""")

_PLACEHOLDER = re.compile(r"[{}<>$*]|\.\.\.|…")
_BUNDLE_FOLDER = re.compile(r"(?:references?|resources|scripts|assets)/")
_NAMED_FILE = re.compile(
    r"(?:(?:python3?|bash|sh|node|uv run) )?"
    r"(?:\./|\{baseDir\}/|\$\{CLAUDE_SKILL_DIR\}/)?"
    rf"(?P<path>{_BUNDLE_FOLDER.pattern}(?:[\w-]+/)*[\w-]+(?:\.\w+)+)"
    r"(?:[ #].*)?"
)
_NOT_A_CLAIM = re.compile(
    r"\b(?:add|creat(?:e|es|ed)|generate[sd]?|outputs?|sav(?:e|es|ed)|writ(?:e|es|ten)"
    r"|e\.g|examples?|such as|like|if|your|project|repo|repository)\b",
    re.IGNORECASE,
)
"""Words after which a path is rather an output, an example or the user's own file."""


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
    yield from _missing_files(document)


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
    if strangers := tagging.outside(header.tags, allowed):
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
    for cause in refused_arguments(argument.name for argument in declared.arguments):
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
            remedy="Fix it, so that the skill can be run.",
        )


def _in_wording(document: Document) -> Iterator[_Flaw]:
    is_described = bool(document.header.text("description"))
    if is_described and (cause := vagueness(document.skill)):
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


# Finds the bundled files that a skill's body names, in a link or in backticks, but lacks.


def _missing_files(document: Document) -> Iterator[Problem]:
    """Report each broken link, and once each other missing file that is named in backticks."""
    folder, body = document.skill.folder, document.body
    if not folder:
        return
    first_line = document.text.count("\n") - body.count("\n") + 1

    def warning(line: int, rule: str, cause: str, remedy: str) -> Problem:
        return Problem(document.skill.path, first_line + line, rule, cause, remedy, "warning")

    links = [link for link in markdown.local_links(body) if _is_bundled(link.target)]
    for link in links:
        if not os.path.exists(os.path.join(folder, link.target)):
            cause = f"It links to {link.target}, which is missing."
            yield warning(link.line, "broken-link", cause, "Add the file or fix the link.")
    linked = {os.path.normpath(link.target) for link in links}
    for path, line in _claimed_files(body).items():
        if os.path.normpath(path) not in linked and not _exists_nearby(folder, path):
            cause = f"It names {path}, which is not in the skill's folder."
            yield warning(line, "missing-file", cause, "Add the file or fix the path.")


def _is_bundled(target: str) -> bool:
    """Tell whether a link's target is meant to be one of the skill's own files."""
    is_file = "." in target or "/" in target  # `[text](url)` is an example, not a link
    return is_file and not target.startswith("..") and not _PLACEHOLDER.search(target)


def _claimed_files(body: str) -> dict[str, int]:
    """Return the paths in backticks that seem to be bundled files, each with its first line."""
    mentions = [
        (named["path"], span)
        for span in markdown.code_spans(body, _BUNDLE_FOLDER)
        if (named := _NAMED_FILE.fullmatch(span.code))
    ]
    doubted = {path for path, span in mentions if _NOT_A_CLAIM.search(span.lead_in)}
    firsts = first_by(mentions, lambda mention: mention[0]).values()
    return {path: span.line for path, span in firsts if path not in doubted}


def _exists_nearby(folder: str, path: str) -> bool:
    """Tell whether the file is in the skill's folder or, as a project's own is, in one above it."""
    if os.path.exists(os.path.join(folder, path)):
        return True
    top = places.git_root(folder) or places.find_project(folder)
    holders = [holder for holder in lineage(folder) if is_inside(holder, top)]
    return any(os.path.exists(os.path.join(holder, path)) for holder in holders)
