"""Scans files for content that could harm whoever follows or runs a skill. It can miss things."""

import codecs
import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, groupby, islice, pairwise
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_inside, resolves_inside
from sks.risks.commands import RULES, CommandRule
from sks.risks.invisible import find_invisible_runs
from sks.skills import bundle
from sks.skills.problem import Problem
from sks.skills.skill import Skill

_CONTINUED_ENDINGS = ("\\", "|", "\\\r", "|\r")
_CONTINUATION = re.compile(r"\\\r?\n")
_SPACES = re.compile(r"[^\S\r\n]+")
_REMEDY = Message("Read it before you let an agent follow or run it.")
_MAX_PER_RULE = 20
_MAX_HINT_MATCHES = 5000


class _Command(NamedTuple):
    line: int
    text: str
    """The line with its continuation lines, and with whitespace collapsed."""


def scan_text(text: str, path: str) -> Iterator[Problem]:
    """Report risky commands and invisible characters."""
    lower = text.lower()
    for rule in RULES:
        offsets = list(islice(_find_hints(rule.hints, lower), _MAX_HINT_MATCHES + 1))
        if len(offsets) > _MAX_HINT_MATCHES:
            yield _make_unchecked_problem(
                path, Message("It has too many suspicious words to check them all.")
            )
        elif offsets:
            commands = _find_commands_at(_to_line_indexes(sorted(offsets), lower), text)
            yield from islice(_match_rule(commands, rule, path), _MAX_PER_RULE)
    for run in islice(find_invisible_runs(text), _MAX_PER_RULE):
        cause = Message("It contains invisible characters.")
        if run.decoded:
            cause = Message("Invisible characters spell {decoded!r}.", decoded=run.decoded)
        yield _make_risk_problem(path, run.line, "risk-invisible", cause)


def scan_file(path: str, shown_as: str) -> Iterator[Problem]:
    """Scan any file, since one that looks binary can still be run or read as text."""
    try:
        data = textfile.read_bytes(path, bundle.MAX_FILE_BYTES)
    except SksError:
        yield _make_unchecked_problem(shown_as, Message("It can't be read, or is over 16 MB."))
        return
    # A shell skips NUL bytes, and ignores a byte order mark.
    as_bytes = data.removeprefix(codecs.BOM_UTF8).decode(errors="replace").replace("\0", "")
    findings = list(scan_text(as_bytes, shown_as))
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        as_marked = list(scan_text(textfile.decode(data), shown_as))
        causes = {finding.cause for finding in as_marked}
        findings = as_marked + [finding for finding in findings if finding.cause not in causes]
    yield from findings


def scan_skill(skill: Skill, listing: list[str]) -> Iterator[Problem]:
    """Scan a skill's main file and the files that `bundle.list_files` listed for it."""
    yield from scan_file(skill.path, skill.path)
    for relative in listing:
        path = os.path.join(skill.folder or "", *relative.split("/"))
        if path != skill.path:
            yield from scan_file(path, path)
    if len(listing) >= bundle.MAX_FILES:
        yield _make_unchecked_problem(
            skill.path,
            Message("Only its first {limit:,} files were checked.", limit=bundle.MAX_FILES),
        )


def scan_folder(folder: str, project: str) -> Iterator[Problem]:
    """Scan every file of the project that an agent could load from this folder."""
    waiting = [folder]
    visited = set()
    while waiting:
        path = waiting.pop()
        real = os.path.realpath(path)
        name = os.path.basename(path)
        if not is_inside(real, project) or name == ".git":
            continue  # a clone can't put anything there
        if os.path.isfile(path):
            yield from scan_file(path, path)
        elif real in visited or not os.path.isdir(path):
            continue
        elif resolves_inside(os.path.dirname(path), real):
            yield _make_unchecked_problem(
                path, Message("It is a symlink to one of its own parents.")
            )
        elif name == "node_modules":
            yield _make_unchecked_problem(path, Message("Dependencies are not checked."))
        else:
            visited.add(real)
            try:
                waiting += [os.path.join(path, inner) for inner in sorted(os.listdir(path))]
            except OSError:
                yield _make_unchecked_problem(path, Message("It can't be read."))


def _make_risk_problem(path: str, line: int, rule: str, cause: Message) -> Problem:
    return Problem(path, line, rule, cause, remedy=_REMEDY, severity="warning")


def _make_unchecked_problem(path: str, cause: Message, line: int = 1) -> Problem:
    return _make_risk_problem(path, line, "risk-unchecked", cause)


def _find_hints(hints: tuple[str, ...], lower: str) -> Iterator[int]:
    return (match.start() for group in _compile_hints(hints) for match in group.finditer(lower))


@cache
def _compile_hints(hints: tuple[str, ...]) -> list[re.Pattern[str]]:
    """Words with the same first letter take no longer to find than one. Others take much longer."""
    groups = groupby(sorted(hints), lambda hint: hint[0])
    return [re.compile("|".join(map(re.escape, group))) for _, group in groups]


def _to_line_indexes(offsets: list[int], text: str) -> Iterator[int]:
    return accumulate(text.count("\n", start, end) for start, end in pairwise([0, *offsets]))


def _find_commands_at(line_indexes: Iterator[int], text: str) -> Iterator[_Command]:
    """Yield, once each, the commands that include these lines."""
    lines = text.split("\n")
    last = -1
    for index in line_indexes:
        if index <= last:
            continue
        first = last = index
        while first and lines[first - 1].endswith(_CONTINUED_ENDINGS):
            first -= 1
        while last + 1 < len(lines) and lines[last].endswith(_CONTINUED_ENDINGS):
            last += 1
        command = "\n".join(lines[first : last + 1])
        yield _Command(first + 1, _SPACES.sub(" ", _CONTINUATION.sub("", command)))


def _match_rule(commands: Iterator[_Command], rule: CommandRule, path: str) -> Iterator[Problem]:
    for command in commands:
        if match := rule.pattern.search(command.text):
            excerpt = " ".join(match[0].split())[:160]
            yield _make_risk_problem(
                path,
                command.line,
                rule.name,
                Message("{cause}: `{excerpt}`.", cause=rule.cause, excerpt=excerpt),
            )
        elif any(pattern.matches(command.text) for pattern in rule.padded_patterns):
            yield _make_unchecked_problem(
                path,
                Message("A command is too long to rule out {name}.", name=rule.name),
                command.line,
            )
