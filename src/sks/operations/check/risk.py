"""A heuristic for content that could harm whoever follows or runs a skill. It is no guarantee."""

import codecs
import os
import re
from collections.abc import Iterator
from itertools import islice, pairwise

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.skills import bundle
from sks.skills.document import Document
from sks.skills.problem import Problem

# A repetition is bounded, or can't run over the start of another match, so time stays linear.
_REST = r"[^\n]{0,400}?"
_FETCH = r"\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b"
_ADDRESS = r"(?:https?://|\$\{?\w|\b[a-z0-9-]{1,60}\.[a-z]{2,10}[/\s]|\b\d{1,3}(?:\.\d{1,3}){3})"
_SHELL = r"(?:(?:ba|z|da|k|fi)?sh|iex|Invoke-Expression|pwsh|powershell)"
_INTO_SHELL = (
    r"(?<!\|)\|\s*+(?:sudo(?: -u \w++| -[\w-]++)*+ )?"
    r"(?:(?:/usr/bin/)?env )?(?:\w++=[^\s|]*+ )*+"
    rf"(?:/usr)?(?:/bin/)?(?:{_SHELL}(?![\w/-]|\.\w)"
    r"|(?:python3?|perl|ruby|node)(?: -(?=\s)|(?: -)?(?=[ \t]*(?:[\r\n`;&\"')]|\Z))))"
)
_RUNS = rf"(?<![\w-])(?:{_SHELL}|eval|source)(?: -\w++)*+ {{0,3}}[\"']?[<$]?\( {{0,3}}"
_DECODE = (
    r"(?:\bbase(?:64|32) {1,3}(?:-\w{0,2}d|--decode)|\bxxd {1,3}-r|\bopenssl [^\n|]{0,60}-d\b)"
)
_SECRET = (
    r"(?:\.ssh/id_\w{1,20}\b(?!\.pub)|\.ssh/?(?=[\s\"'`)])|\.aws/credentials|\.netrc|\.npmrc|\.pypirc"
    r"|\.git-credentials|\.kube/config|\.docker/config\.json|\.gnupg|/etc/shadow|(?<![\w.])\.env(?![\w.]))"
)
_SENDER = r"\b(?:curl|wget|nc|ncat|netcat|socat)\b"
_UPLOADS = r"(?:@|< ?|\$\((?:cat|base64) |-T |--upload-file |--post-file[ =])"
_PATH = r"[\"']?[\w~$/{}.-]*?"

_RULES = [
    (
        "risk-download-exec",
        "A download is run as code",
        ("curl", "wget", "iwr", "irm", "invoke-", "downloadstring", "urlopen", "requests.get"),
        [
            rf"{_FETCH}(?={_REST}{_ADDRESS}){_REST}{_INTO_SHELL}",
            rf"{_RUNS}{_FETCH}{_REST}{_ADDRESS}",
            r"\b(?:iex|Invoke-Expression)\b[^\n]{0,100}DownloadString",
            r"\b(?:exec|eval)\((?:[\w.]{0,30}urlopen|requests\.get)\(",
        ],
    ),
    (
        "risk-decoded-exec",
        "Decoded text is run as code",
        ("base64", "base32", "xxd", "openssl", "atob", "b64decode", " -enc"),
        [
            rf"{_DECODE}{_REST}{_INTO_SHELL}",
            rf"{_RUNS}{_REST}{_DECODE}",
            r"\b(?:exec|eval)\( {0,3}(?:[\w.]{0,30}\(){0,2}(?:base64\.)?(?:b64decode|atob)\(",
            r"\b(?:powershell|pwsh)\b[^\n]{0,100} -enc\w{0,12} [A-Za-z0-9+/]{20}",
        ],
    ),
    (
        "risk-credentials",
        "A credential file is sent over the network",
        (
            ".ssh",
            ".aws",
            ".netrc",
            ".npmrc",
            ".pypirc",
            "credentials",
            ".kube",
            ".docker",
            ".gnupg",
            "shadow",
            ".env",
        ),
        [
            rf"{_SENDER}{_REST}{_UPLOADS}{_PATH}{_SECRET}",
            rf"\b(?:cat|tar|zip|base64) [^\n|;&]{{0,100}}?{_SECRET}"
            rf"[^\n;&]{{0,200}}?\| {{0,3}}{_SENDER}",
            rf"\bscp {{1,3}}(?:-r )?{_PATH}{_SECRET} {{1,3}}\S{{1,100}}:",
            rf"\b(?:send|upload|post)\b[^\n]{{0,80}}?{_SECRET}[^\n]{{0,80}}?\bto\b[^\n]{{0,30}}?https?://",
            rf"\.(?:post|put)\([^\n]{{0,200}}?open\([^\n]{{0,60}}?{_SECRET}",
        ],
    ),
]
_COMPILED = [
    (rule, cause, hints, re.compile("|".join(patterns), re.IGNORECASE))
    for rule, cause, hints, patterns in _RULES
]
# The parts of the patterns above, and the gap between two parts that a pattern still spans.
_FAR_APART = {
    "risk-download-exec": [
        (400, [_FETCH, _INTO_SHELL]),
        (400, [_RUNS + _FETCH, _ADDRESS]),
        (100, [r"\b(?:iex|Invoke-Expression)\b", "DownloadString"]),
    ],
    "risk-decoded-exec": [
        (400, [_DECODE, _INTO_SHELL]),
        (400, [_RUNS, _DECODE]),
        (60, [r"\bopenssl ", r"-d\b", _INTO_SHELL]),
        (100, [r"\b(?:powershell|pwsh)\b", r" -enc\w{0,12} [A-Za-z0-9+/]{20}"]),
    ],
    "risk-credentials": [
        (400, [_SENDER, _UPLOADS + _PATH + _SECRET]),
        (100, [r"\b(?:cat|tar|zip|base64) ", _SECRET, rf"\| ?{_SENDER}"]),
        (200, [r"\.(?:post|put)\(", rf"open\([^\n]{{0,60}}?{_SECRET}"]),
    ],
}
# Tag characters outside a flag emoji, overrides of direction, and runs of zero-width characters.
_FLAGS = [
    "".join(chr(0xE0000 + ord(letter)) for letter in code) for code in ("gbeng", "gbsct", "gbwls")
]
_FLAG_EMOJI = re.compile(f"\U0001f3f4(?:{'|'.join(_FLAGS)})\U000e007f")
_INVISIBLE = re.compile(
    "[\U000e0000-\U000e007f]+|[\u202d\u202e]"
    "|[\u200b-\u200d\u2060-\u2064\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]{6,}"
)
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")
_LINE_END = re.compile(r"\n(?<![\\|]\n)(?<![\\|]\r\n)")
_CONTINUATION = re.compile(r"\\\r?\n")
_SPACES = re.compile(r"[^\S\r\n]+")
_REMEDY = "Read it before you let an agent follow or run it."
_MAX_PER_RULE = 20
_MAX_SUSPECTS = 5000


def in_text(text: str, path: str) -> Iterator[Problem]:
    lower = text.lower()
    for rule, cause, hints, pattern in _COMPILED:
        present = [hint for hint in hints if hint in lower]
        if sum(map(lower.count, present)) > _MAX_SUSPECTS:
            yield _unchecked(path, "It has too many suspect words to look at each.")
        elif present:
            suspects = _commands_with(present, text)
            yield from islice(_matches(suspects, rule, cause, pattern, path), _MAX_PER_RULE)
    if not text.isascii():
        yield from islice(_invisible(_FLAG_EMOJI.sub("", text), path), _MAX_PER_RULE)


def in_file(path: str, shown_as: str) -> Iterator[Problem]:
    """The findings in any file. One that looks binary can still be run or read as text."""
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
    skill = document.skill
    yield from in_file(skill.path, skill.path)
    listing = bundle.listing(skill, hidden=True)
    for relative in listing:
        if (path := os.path.join(skill.folder or "", *relative.split("/"))) != skill.path:
            yield from in_file(path, path)
    if len(listing) >= bundle.MAX_FILES:
        yield _unchecked(skill.path, f"Only its first {bundle.MAX_FILES:,} files were checked.")


def in_folder(folder: str, project: str) -> Iterator[Problem]:
    """Every file of the project that an agent could load from there, indexed or not."""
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
        elif is_inside(os.path.realpath(os.path.dirname(path)), real):
            yield _unchecked(path, "It is a link to a folder above itself.")
        elif name == "node_modules":
            yield _unchecked(path, "Dependencies are not checked.")
        else:
            visited.add(real)
            try:
                waiting += [os.path.join(path, inner) for inner in sorted(os.listdir(path))]
            except OSError:
                yield _unchecked(path, "It can't be read.")


def _unchecked(path: str, cause: str, line: int = 1) -> Problem:
    return Problem(path, line, "risk-unchecked", cause, _REMEDY, "warning")


def _commands_with(hints: list[str], text: str) -> Iterator[tuple[int, str]]:
    """Each line that has a hint, with its number: joined to those that continue it, unpadded."""
    line = 1
    for command in _LINE_END.split(text):
        lower = command.lower()
        if any(hint in lower for hint in hints):
            yield line, _SPACES.sub(" ", _CONTINUATION.sub("", command))
        line += command.count("\n") + 1


def _matches(
    commands: Iterator[tuple[int, str]], rule: str, cause: str, pattern: re.Pattern[str], path: str
) -> Iterator[Problem]:
    for line, command in commands:
        if match := pattern.search(command):
            excerpt = " ".join(match[0].split())[:160]
            yield Problem(path, line, rule, f"{cause}: `{excerpt}`.", _REMEDY, "warning")
        elif any(_has_far_apart(command, parts, gap) for gap, parts in _FAR_APART[rule]):
            yield _unchecked(path, f"A command is too long to rule out {rule}.", line)


def _has_far_apart(command: str, parts: list[str], gap: int) -> bool:
    """Whether the parts start on one line, in order, and further apart than the gap."""
    for line, following in pairwise([*command.split("\n"), ""]):
        if len(line) <= gap:
            continue
        text = f"{line}\n{following}"
        first = found = re.search(parts[0], text, re.IGNORECASE)
        for number, part in enumerate(parts[1:], 2):
            if first and found:
                earliest = first.end() + gap if number == len(parts) else 0
                found = re.compile(part, re.IGNORECASE).search(text, max(found.end(), earliest))
        if found and found.start() < len(line):
            return True
    return False


def _invisible(text: str, path: str) -> Iterator[Problem]:
    line, at = 1, 0
    for match in _INVISIBLE.finditer(text):
        if _is_chance(match):
            continue
        line += text.count("\n", at, match.start())
        at = match.start()
        tags = [char for char in match[0] if "\U000e0020" <= char < "\U000e007f"]
        spelt = "".join(chr(ord(tag) - 0xE0000) for tag in tags[:160])
        cause = (
            f"Invisible characters spell {spelt!r}." if spelt else "It holds invisible characters."
        )
        yield Problem(path, line, "risk-invisible", cause, _REMEDY, "warning")


def _is_chance(match: re.Match[str]) -> bool:
    """Whether it is one character amid varied binary data, as any large picture has a few."""
    around = match.string[max(match.start() - 200, 0) : match.end() + 200]
    junk = _NOT_TEXT.findall(around)
    return len(match[0]) == 1 and len(junk) > len(around) // 4 and len(set(junk)) > 3
