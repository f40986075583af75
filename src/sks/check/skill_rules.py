"""The rules of `sks check` for a single skill: format, wording, tags and arguments."""

import os
import re
from collections.abc import Iterator

from sks.base.message import Message
from sks.check.vague_descriptions import find_vagueness
from sks.formats.tools import check_argument_names
from sks.formats.yamltext import parse_boolean
from sks.skills import arguments, spec, tagging
from sks.skills.document import SkillDocument
from sks.skills.header import DISABLED_KEY, Header
from sks.skills.problem import Problem
from sks.skills.skill import estimate_tokens
from sks.skills.spec import Violation

_ADVISED_LINES = 500
_ADVISED_TOKENS = 5000
_HASH_IN_DESCRIPTION = re.compile(r"""description:\s+[^\s"'|>].*?\s#[^\s#]""")


def check_skill(document: SkillDocument, allowed: set[str] | None) -> Iterator[Problem]:
    """Report each rule that the skill breaks. `allowed` has the allowed tags."""
    violations = [*_check_header(document.header, allowed), *_check_description_and_body(document)]
    yield from _to_problems(document, violations)
    yield from check_format(document)


def check_format(document: SkillDocument) -> Iterator[Problem]:
    """Check against the Agent Skills format. Only the violations from `spec` are errors."""
    header, skill = document.header, document.skill
    violations = list(spec.find_violations(header, skill.path))
    if skill.folder and header.block:
        violations += _check_types(header)
        violations += _check_yaml_pitfalls(header.block.lines)
        violations += _check_agent_compatibility(document)
    return _to_problems(document, violations)


def _to_problems(document: SkillDocument, violations: list[Violation]) -> Iterator[Problem]:
    for violation in violations:
        line = document.header.get_line_number(violation.key)
        yield Problem(
            document.skill.path,
            line,
            violation.rule,
            violation.cause,
            violation.remedy,
            violation.severity,
        )


def _check_header(header: Header, allowed: set[str] | None) -> Iterator[Violation]:
    """Apply the rules that cover scripts too."""
    if disallowed := tagging.find_disallowed(header.tags, allowed):
        yield Violation(
            key="tags",
            rule="unknown-tag",
            severity="warning",
            cause=Message(
                "These tags are not in allowed_tags: {disallowed}.",
                disallowed=", ".join(disallowed),
            ),
            remedy=Message("Use an allowed tag, or allow this one."),
        )
    if parse_boolean(header.values.get(DISABLED_KEY) or "no") is None:
        cause = Message("{key} is neither true nor false, so it counts as false.", key=DISABLED_KEY)
        yield _make_type_violation(DISABLED_KEY, cause, remedy=Message("Write true or false."))
    yield from _check_arguments(arguments.parse_declared(header))


def _check_arguments(declared: arguments.DeclaredArguments) -> Iterator[Violation]:
    for cause in check_argument_names(argument.name for argument in declared.arguments):
        yield Violation(
            key="args",
            rule="argument-name",
            severity="warning",
            cause=cause,
            remedy=Message("Rename it, so that the skill can be a tool."),
        )
    for cause in declared.errors:
        yield Violation(
            key="args",
            rule="invalid-args",
            severity="warning",
            cause=cause,
            remedy=Message("Fix it, so that the skill can be run."),
        )


def _check_description_and_body(document: SkillDocument) -> Iterator[Violation]:
    if spec.PLACEHOLDER_BODY in document.body.split("\n"):
        yield Violation(
            key="",
            rule="unedited-template",
            severity="warning",
            cause=Message("Its instructions are still the placeholder that `sks new` wrote."),
            remedy=Message("Replace it with the real steps."),
        )
    is_described = bool(document.header.text("description"))
    if is_described and (cause := find_vagueness(document.skill)):
        yield Violation(
            key="description",
            rule="vague-description",
            severity="warning",
            cause=cause,
            remedy=Message("Say what it does and when to use it, or add triggers or keywords."),
        )


def _check_types(header: Header) -> Iterator[Violation]:
    if not _is_map_of_texts(header.values.get("metadata") or {}):
        cause = Message("metadata must be a map whose values are all strings.")
        yield _make_type_violation(
            "metadata", cause, remedy=Message("Write each list as `a, b`, in quotes.")
        )
    for key in ("license", "allowed-tools"):
        if not isinstance(header.values.get(key, ""), str):
            yield _make_type_violation(
                key,
                cause=Message("{key} must be text.", key=key),
                remedy=Message("Write it on one line."),
            )


def _is_map_of_texts(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(inner, str) for inner in value.values())


def _make_type_violation(key: str, cause: Message, remedy: Message) -> Violation:
    return Violation(key, rule="field-type", severity="warning", cause=cause, remedy=remedy)


def _check_yaml_pitfalls(lines: list[str]) -> Iterator[Violation]:
    """Report header lines that sks understands but other agents misread."""
    if any(_HASH_IN_DESCRIPTION.match(line[:4000]) for line in lines):
        cause = Message(
            "Other agents read ` #` as the start of a comment, and cut the description there."
        )
        yield Violation(
            key="description",
            rule="hash-in-value",
            severity="warning",
            cause=cause,
            remedy=Message("Put the description in quotes."),
        )


def _check_agent_compatibility(document: SkillDocument) -> Iterator[Violation]:
    """Report a file name, keys or a length that some agents reject."""
    file_name = os.path.basename(document.skill.path)
    if file_name != "SKILL.md":
        yield Violation(
            key="",
            rule="file-name",
            severity="warning",
            cause=Message("Agents look for SKILL.md, not {file_name}.", file_name=file_name),
            remedy=Message("Rename the file."),
        )
    if extra := sorted(document.header.values.keys() - spec.SPEC_KEYS):
        yield Violation(
            key=extra[0],
            rule="extra-keys",
            severity="note",
            cause=Message("Keys outside the Agent Skills format: {extra}.", extra=", ".join(extra)),
            remedy=Message(
                "claude.ai rejects them. That matters only if you upload the skill there."
            ),
        )
    if (
        document.body.count("\n") > _ADVISED_LINES
        or estimate_tokens(document.body) > _ADVISED_TOKENS
    ):
        cause = Message(
            "The body is over the advised {lines} lines or {tokens} tokens.",
            lines=_ADVISED_LINES,
            tokens=_ADVISED_TOKENS,
        )
        remedy = Message("Move detail into references/.")
        yield Violation(key="", rule="long-body", severity="note", cause=cause, remedy=remedy)
