"""Rules for one skill: the Agent Skills format, its wording, files, tags and arguments."""

import os
import re
from collections.abc import Iterator

from sks.base import places
from sks.base.iterables import first_by
from sks.base.paths import is_inside, lineage
from sks.check.vague_or_alike import vagueness
from sks.formats import markdown
from sks.formats.tools import refused_arguments
from sks.formats.yamltext import parse_boolean
from sks.skills import arguments, spec, tagging
from sks.skills.document import Document
from sks.skills.header import DISABLED_KEY, Header
from sks.skills.problem import Problem
from sks.skills.skill import tokens
from sks.skills.spec import Flaw

_ADVISED_LINES = 500
_ADVISED_TOKENS = 5000
_HASH_IN_DESCRIPTION = re.compile(r"""description:\s+[^\s"'|>].*?\s#[^\s#]""")

_PLACEHOLDER = re.compile(
    r"[{}<>$*\[]|\.\.\.|…|\bpath/to/|YYYY|[A-Z_-]NAME\b|\bNAME\b"
    r"|(?i:(?:^|/)(?:foo|bar|baz|xxx+|(?:(?:file|skill|script)[-_]?)?name|file"
    r"|your[-_]\w+|my[-_]?(?:file|script))(?=[./]))"
)
"""What stands in an example of a path, and in no real one."""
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


def findings(document: Document, allowed: set[str] | None) -> Iterator[Problem]:
    """Report each rule that the skill breaks. `allowed` holds the tags that it may have."""
    flaws = [*_in_any_skill(document.header, allowed), *_in_wording(document)]
    yield from _located(document, flaws)
    yield from format_findings(document)
    yield from _missing_files(document)


def format_findings(document: Document) -> Iterator[Problem]:
    """Report what breaks the Agent Skills format. Only the flaws of `spec` can be errors."""
    header, skill = document.header, document.skill
    flaws = list(spec.flaws(header, skill.path))
    if skill.folder and header.block:
        flaws += _in_types(header)
        flaws += _in_spelling(header.block.lines)
        flaws += _in_portability(document)
    return _located(document, flaws)


def _located(document: Document, flaws: list[Flaw]) -> Iterator[Problem]:
    for flaw in flaws:
        line = document.header.line_of(flaw.key)
        yield Problem(document.skill.path, line, flaw.rule, flaw.cause, flaw.remedy, flaw.severity)


def _in_any_skill(header: Header, allowed: set[str] | None) -> Iterator[Flaw]:
    """Apply the rules that hold for scripts too."""
    if strangers := tagging.outside(header.tags, allowed):
        yield Flaw(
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


def _in_arguments(declared: arguments.Declared) -> Iterator[Flaw]:
    for cause in refused_arguments(argument.name for argument in declared.arguments):
        yield Flaw(
            key="args",
            rule="argument-name",
            severity="warning",
            cause=cause,
            remedy="Rename it, so that the skill can be a tool.",
        )
    for cause in declared.flaws:
        yield Flaw(
            key="args",
            rule="invalid-args",
            severity="warning",
            cause=cause,
            remedy="Fix it, so that the skill can be run.",
        )


def _in_wording(document: Document) -> Iterator[Flaw]:
    if spec.UNEDITED_BODY in document.body.split("\n"):
        yield Flaw(
            key="",
            rule="unedited-template",
            severity="warning",
            cause="Its instructions are still the placeholder that `sks new` wrote.",
            remedy="Write the steps in its place.",
        )
    is_described = bool(document.header.text("description"))
    if is_described and (cause := vagueness(document.skill)):
        yield Flaw(
            key="description",
            rule="vague-description",
            severity="warning",
            cause=cause,
            remedy="Say what it does and when to use it, or add triggers or keywords.",
        )


def _in_types(header: Header) -> Iterator[Flaw]:
    if not _is_map_of_texts(header.values.get("metadata") or {}):
        cause = "metadata must map names to text."
        yield _wrong_type("metadata", cause, remedy="Write each list as `a, b`, in quotes.")
    for key in ("license", "allowed-tools"):
        if not isinstance(header.values.get(key, ""), str):
            yield _wrong_type(key, cause=f"{key} must be text.", remedy="Write it on one line.")


def _is_map_of_texts(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(inner, str) for inner in value.values())


def _wrong_type(key: str, cause: str, remedy: str) -> Flaw:
    return Flaw(key, rule="field-type", severity="warning", cause=cause, remedy=remedy)


def _in_spelling(lines: list[str]) -> Iterator[Flaw]:
    """Report header lines that `sks` understands, but other agents misread."""
    if any(_HASH_IN_DESCRIPTION.match(line[:4000]) for line in lines):
        cause = "Other agents read ` #` as the start of a comment, and cut the description there."
        yield Flaw(
            key="description",
            rule="hash-in-value",
            severity="warning",
            cause=cause,
            remedy="Put the description in quotes.",
        )


def _in_portability(document: Document) -> Iterator[Flaw]:
    """Report a file name, keys or a length that some agents don't take."""
    file_name = os.path.basename(document.skill.path)
    if file_name != "SKILL.md":
        yield Flaw(
            key="",
            rule="file-name",
            severity="warning",
            cause=f"Agents look for SKILL.md, not {file_name}.",
            remedy="Rename the file.",
        )
    if extra := sorted(document.header.values.keys() - spec.KEYS):
        yield Flaw(
            key=extra[0],
            rule="extra-keys",
            severity="note",
            cause=f"Keys outside the Agent Skills format: {', '.join(extra)}.",
            remedy="claude.ai refuses them; metadata takes any.",
        )
    if document.body.count("\n") > _ADVISED_LINES or tokens(document.body) > _ADVISED_TOKENS:
        cause = f"The body is over the advised {_ADVISED_LINES} lines or {_ADVISED_TOKENS} tokens."
        remedy = "Move detail into references/."
        yield Flaw(key="", rule="long-body", severity="note", cause=cause, remedy=remedy)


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
        if (named := _NAMED_FILE.fullmatch(span.code)) and not _PLACEHOLDER.search(named["path"])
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
