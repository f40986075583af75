"""A heuristic for content that could harm whoever follows or runs a skill. It is no guarantee."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from sks import bundle, textfile
from sks.document import Document
from sks.errors import SksError
from sks.problem import Problem
from sks.skill import within

# Every repetition is bounded, so that time stays linear in the text.
_REST = r"(?:[^\n\\]|\\\r?\n?){0,400}?"
_FETCH = r"\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b"
_ADDRESS = r"(?:https?://|\$\{?\w|\b[a-z0-9-]{1,60}\.[a-z]{2,10}[/\s]|\b\d{1,3}(?:\.\d{1,3}){3})"
_SHELL = r"(?:(?:ba|z|da|k|fi)?sh|iex|Invoke-Expression|pwsh|powershell)"
_INTO_SHELL = (
    r"(?<!\|)\|(?:\s|\\\r?\n){0,20}(?:sudo(?: -u \w{1,32}| -\w{1,5}){0,3} )?"
    r"(?:(?:/usr/bin/)?env )?(?:\w{1,40}=\S{1,80} ){0,3}"
    rf"(?:/usr)?(?:/bin/)?(?:{_SHELL}(?![\w/-]|\.\w)"
    r"|(?:python3?|perl|ruby|node)(?: -(?=\s)|(?: -)?(?=[ \t]*(?:[\r\n`;&\"')]|\Z))))"
)
_RUNS = rf"(?:\b{_SHELL}|\beval|\bsource)(?: -\w{{1,9}}){{0,3}} {{0,3}}[\"']?[<$]?\( {{0,3}}"
_DECODE = (
    r"(?:\bbase(?:64|32) {1,3}(?:-\w{0,2}d|--decode)|\bxxd {1,3}-r|\bopenssl [^\n|]{0,60}-d\b)"
)
_SECRET = (
    r"(?:\.ssh/id_\w{1,20}\b(?!\.pub)|\.ssh/?(?=[\s\"'`)])|\.aws/credentials|\.netrc|\.npmrc|\.pypirc"
    r"|\.git-credentials|\.kube/config|\.docker/config\.json|\.gnupg|/etc/shadow|(?<![\w.])\.env(?![\w.]))"
)
_SENDER = r"\b(?:curl|wget|nc|ncat|netcat|socat)\b"
_UPLOADS = r"(?:@|< ?|\$\((?:cat|base64) |-T |--upload-file |--post-file[ =])"
_PATH = r"[\"']?[\w~$/{}.-]{0,80}?"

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
# Tag characters outside a flag emoji, overrides of direction, and runs of zero-width characters.
_FLAG_EMOJI = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")
_INVISIBLE = re.compile(
    "[\U000e0000-\U000e007f]+|[\u202d\u202e]"
    "|[\u200b-\u200d\u2060-\u2064\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]{6,}"
)
_LINE_END = re.compile(r"\n(?<![\\|]\n)(?<![\\|]\r\n)")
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
            matches = (
                (line, match)
                for line, command in _commands(text)
                if any(hint in command.lower() for hint in present)
                and (match := pattern.search(command))
            )
            for line, match in islice(matches, _MAX_PER_RULE):
                excerpt = " ".join(match[0].split())[:160]
                yield Problem(path, line, rule, f"{cause}: `{excerpt}`.", _REMEDY, "warning")
    if not text.isascii():
        for line, match in _located(_INVISIBLE, _FLAG_EMOJI.sub("", text)):
            spelt = "".join(
                chr(ord(it) - 0xE0000) for it in match[0] if "\U000e0020" <= it < "\U000e007f"
            )
            cause = (
                f"Invisible characters spell {spelt[:160]!r}."
                if spelt
                else "It holds invisible characters."
            )
            yield Problem(path, line, "risk-invisible", cause, _REMEDY, "warning")


def in_file(path: str, shown_as: str) -> Iterator[Problem]:
    try:
        text = textfile.read(path, bundle.MAX_FILE_BYTES)
    except SksError:
        yield _unchecked(shown_as, "It can't be read, or is over 16 MB.")
        return
    # A shell runs a script whatever comes after its first line, so only that line says "binary".
    if "\0" not in text[:80].partition("\n")[0] and text[:2000].count("\ufffd") < 200:
        yield from in_text(text, shown_as)


def in_skill(document: Document) -> Iterator[Problem]:
    skill = document.skill
    yield from in_text(document.text, skill.path)
    for relative in bundle.listing(skill, hidden=True):
        if (path := os.path.join(skill.folder or "", *relative.split("/"))) != skill.path:
            yield from in_file(path, path)


def in_folder(folder: str, project: str) -> Iterator[Problem]:
    """Every file that an agent could load from there, whatever keeps it out of the index."""
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        for parent, subfolders, names in os.walk(entry.path):
            subfolders[:] = [name for name in subfolders if name not in (".git", "node_modules")]
            if not within(os.path.realpath(parent), project):
                break
            for path in (os.path.join(parent, name) for name in names):
                if os.path.isfile(path) and within(os.path.realpath(path), project):
                    yield from in_file(path, path)


def _unchecked(path: str, cause: str) -> Problem:
    return Problem(path, 1, "risk-unchecked", cause, _REMEDY, "warning")


def _commands(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its number, joined to those that continue it."""
    line = 1
    for command in _LINE_END.split(text):
        yield line, command
        line += command.count("\n") + 1


def _located(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    line, at = 1, 0
    for match in islice(pattern.finditer(text), _MAX_PER_RULE):
        line += text.count("\n", at, match.start())
        at = match.start()
        yield line, match
