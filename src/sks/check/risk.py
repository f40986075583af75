"""Looks for content that could harm whoever follows or runs a skill. It is no guarantee."""

import codecs
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, leads_into
from sks.check.risky_commands import RULES, CommandRule
from sks.skills import bundle
from sks.skills.document import Document
from sks.skills.problem import Problem

_LINE_END = re.compile(r"\n(?<![\\|]\n)(?<![\\|]\r\n)")
_CONTINUATION = re.compile(r"\\\r?\n")
_SPACES = re.compile(r"[^\S\r\n]+")
_REMEDY = "Read it before you let an agent follow or run it."
_MAX_PER_RULE = 20
_MAX_SUSPECTS = 5000

_TAG_OFFSET = 0xE0000
"""Each printable ASCII character has an invisible tag character this far above it."""
_PRINTABLE_TAG = re.compile("[\U000e0020-\U000e007e]")


class _Command(NamedTuple):
    line: int
    text: str
    """The line, joined to those that continue it, with single spaces for any padding."""


def in_text(text: str, path: str) -> Iterator[Problem]:
    """Report the risky commands and the invisible characters in a text."""
    lower = text.lower()
    for rule in RULES:
        hints = [hint for hint in rule.hints if hint in lower]
        if sum(map(lower.count, hints)) > _MAX_SUSPECTS:
            yield _unchecked(path, "It has too many suspect words to look at each.")
        elif hints:
            yield from islice(_matches(_commands_with(hints, text), rule, path), _MAX_PER_RULE)
    for run in islice(_invisible_runs(text), _MAX_PER_RULE):
        cause = "It holds invisible characters."
        if run.spelt:
            cause = f"Invisible characters spell {run.spelt!r}."
        yield _risk(path, run.line, "risk-invisible", cause)


def in_file(path: str, shown_as: str) -> Iterator[Problem]:
    """Report the risks in any file. One that looks binary can still be run or read as text."""
    try:
        data = textfile.read_bytes(path, bundle.MAX_FILE_BYTES)
    except SksError:
        yield _unchecked(shown_as, "It can't be read, or is over 16 MB.")
        return
    # A shell passes over NUL bytes, and does not believe a byte order mark.
    as_bytes = data.removeprefix(codecs.BOM_UTF8).decode(errors="replace").replace("\0", "")
    findings = list(in_text(as_bytes, shown_as))
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        as_marked = list(in_text(textfile.decode(data), shown_as))
        causes = {finding.cause for finding in as_marked}
        findings = as_marked + [finding for finding in findings if finding.cause not in causes]
    yield from findings


def in_skill(document: Document) -> Iterator[Problem]:
    """Report the risks in a skill's own file, and in each file that it bundles."""
    skill = document.skill
    yield from in_file(skill.path, skill.path)
    listing = bundle.listing(skill, hidden=True)
    for relative in listing:
        path = os.path.join(skill.folder or "", *relative.split("/"))
        if path != skill.path:
            yield from in_file(path, path)
    if len(listing) >= bundle.MAX_FILES:
        yield _unchecked(skill.path, f"Only its first {bundle.MAX_FILES:,} files were checked.")


def in_folder(folder: str, project: str) -> Iterator[Problem]:
    """Report the risks in each file of the project that an agent could load from this folder."""
    waiting = [folder]
    visited = set()
    while waiting:
        path = waiting.pop()
        real = os.path.realpath(path)
        name = os.path.basename(path)
        if not is_inside(real, project) or name == ".git":
            continue  # a clone can't put anything there
        if os.path.isfile(path):
            yield from in_file(path, path)
        elif real in visited or not os.path.isdir(path):
            continue
        elif leads_into(os.path.dirname(path), real):
            yield _unchecked(path, "It is a link to a folder above itself.")
        elif name == "node_modules":
            yield _unchecked(path, "Dependencies are not checked.")
        else:
            visited.add(real)
            try:
                waiting += [os.path.join(path, inner) for inner in sorted(os.listdir(path))]
            except OSError:
                yield _unchecked(path, "It can't be read.")


def _risk(path: str, line: int, rule: str, cause: str) -> Problem:
    return Problem(path, line, rule, cause, remedy=_REMEDY, severity="warning")


def _unchecked(path: str, cause: str, line: int = 1) -> Problem:
    return _risk(path, line, "risk-unchecked", cause)


def _commands_with(hints: list[str], text: str) -> Iterator[_Command]:
    line = 1
    for command in _LINE_END.split(text):
        lower = command.lower()
        if any(hint in lower for hint in hints):
            yield _Command(line, _SPACES.sub(" ", _CONTINUATION.sub("", command)))
        line += command.count("\n") + 1


def _matches(commands: Iterator[_Command], rule: CommandRule, path: str) -> Iterator[Problem]:
    for command in commands:
        if match := rule.pattern.search(command.text):
            excerpt = " ".join(match[0].split())[:160]
            yield _risk(path, command.line, rule.name, f"{rule.cause}: `{excerpt}`.")
        elif any(stretch.is_in(command.text) for stretch in rule.stretches):
            yield _unchecked(path, f"A command is too long to rule out {rule.name}.", command.line)


# Finds characters that a model reads and a person can't see.


def _as_tags(text: str) -> str:
    return "".join(chr(_TAG_OFFSET + ord(letter)) for letter in text)


_FLAGS = [_as_tags(region) for region in ("gbeng", "gbsct", "gbwls")]
_FLAG_EMOJI = re.compile(f"\U0001f3f4(?:{'|'.join(_FLAGS)})\U000e007f")
# Tag characters outside a flag emoji, overrides of direction, and runs of zero-width characters.
_INVISIBLE = re.compile(
    "[\U000e0000-\U000e007f]+|[\u202d\u202e]"
    "|[\u200b-\u200d\u2060-\u2064\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]{6,}"
)
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")


class InvisibleRun(NamedTuple):
    line: int
    spelt: str
    """What its tag characters spell, if it has any."""


def _invisible_runs(text: str) -> Iterator[InvisibleRun]:
    """Yield each run of invisible characters that is neither a flag nor there by chance."""
    if text.isascii():
        return
    text = _FLAG_EMOJI.sub("", text)
    line = 1
    counted_to = 0
    for match in _INVISIBLE.finditer(text):
        if _is_chance(match):
            continue
        line += text.count("\n", counted_to, match.start())
        counted_to = match.start()
        tags = _PRINTABLE_TAG.findall(match[0])[:160]
        yield InvisibleRun(line, "".join(chr(ord(tag) - _TAG_OFFSET) for tag in tags))


def _is_chance(match: re.Match[str]) -> bool:
    """Tell whether it is one character amid varied binary data. Any large picture has a few."""
    around = match.string[max(match.start() - 200, 0) : match.end() + 200]
    junk = _NOT_TEXT.findall(around)
    return len(match[0]) == 1 and len(junk) > len(around) // 4 and len(set(junk)) > 3
