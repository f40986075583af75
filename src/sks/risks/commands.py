"""Patterns for risky commands, such as `curl | sh`. Add a new kind of risk to `RULES`."""

import re
from itertools import pairwise
from typing import NamedTuple

from sks.base.message import Message

# Every repetition is bounded or can't cross the start of another match, so time is linear.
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


class PaddedPattern(NamedTuple):
    """Detects a command that is padded to be too long for a rule's bounded pattern."""

    gap: int
    """The most characters that the bounded pattern allows between two parts."""
    parts: list[str]

    def matches(self, command: str) -> bool:
        """Return whether the parts start on one line, in order, and further apart than `gap`."""
        for line, following in pairwise([*command.split("\n"), ""]):
            if len(line) > self.gap:
                last = self._find_last_part_beyond_gap(f"{line}\n{following}")
                if last and last.start() < len(line):
                    return True
        return False

    def _find_last_part_beyond_gap(self, text: str) -> re.Match[str] | None:
        first, *middle, last = (re.compile(part, re.IGNORECASE) for part in self.parts)
        found = first.search(text)
        if not found:
            return None
        beyond_the_gap = found.end() + self.gap
        for part in middle:
            found = part.search(text, found.end())
            if not found:
                return None
        return last.search(text, max(found.end(), beyond_the_gap))


class CommandRule(NamedTuple):
    name: str
    cause: Message
    hints: tuple[str, ...]
    """Lower-case words. The pattern runs only on a command that has one of them."""
    pattern: re.Pattern[str]
    padded_patterns: list[PaddedPattern]


def _compile_any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


RULES = [
    CommandRule(
        name="risk-download-exec",
        cause=Message("A download is run as code"),
        hints=(
            "curl",
            "wget",
            "iwr",
            "irm",
            "invoke-",
            "downloadstring",
            "urlopen",
            "requests.get",
        ),
        pattern=_compile_any_of(
            rf"{_FETCH}(?={_REST}{_ADDRESS}){_REST}{_INTO_SHELL}",
            rf"{_RUNS}{_FETCH}{_REST}{_ADDRESS}",
            r"\b(?:iex|Invoke-Expression)\b[^\n]{0,100}DownloadString",
            r"\b(?:exec|eval)\((?:[\w.]{0,30}urlopen|requests\.get)\(",
        ),
        padded_patterns=[
            PaddedPattern(gap=400, parts=[_FETCH, _INTO_SHELL]),
            PaddedPattern(gap=400, parts=[_RUNS + _FETCH, _ADDRESS]),
            PaddedPattern(gap=100, parts=[r"\b(?:iex|Invoke-Expression)\b", "DownloadString"]),
        ],
    ),
    CommandRule(
        name="risk-decoded-exec",
        cause=Message("Decoded text is run as code"),
        hints=("base64", "base32", "xxd", "openssl", "atob", "b64decode", " -enc"),
        pattern=_compile_any_of(
            rf"{_DECODE}{_REST}{_INTO_SHELL}",
            rf"{_RUNS}{_REST}{_DECODE}",
            r"\b(?:exec|eval)\( {0,3}(?:[\w.]{0,30}\(){0,2}(?:base64\.)?(?:b64decode|atob)\(",
            r"\b(?:powershell|pwsh)\b[^\n]{0,100} -enc\w{0,12} [A-Za-z0-9+/]{20}",
        ),
        padded_patterns=[
            PaddedPattern(gap=400, parts=[_DECODE, _INTO_SHELL]),
            PaddedPattern(gap=400, parts=[_RUNS, _DECODE]),
            PaddedPattern(gap=60, parts=[r"\bopenssl ", r"-d\b", _INTO_SHELL]),
            PaddedPattern(
                gap=100, parts=[r"\b(?:powershell|pwsh)\b", r" -enc\w{0,12} [A-Za-z0-9+/]{20}"]
            ),
        ],
    ),
    CommandRule(
        name="risk-credentials",
        cause=Message("A credential file is sent over the network"),
        hints=(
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
        pattern=_compile_any_of(
            rf"{_SENDER}{_REST}{_UPLOADS}{_PATH}{_SECRET}",
            rf"\b(?:cat|tar|zip|base64) [^\n|;&]{{0,100}}?{_SECRET}"
            rf"[^\n;&]{{0,200}}?\| {{0,3}}{_SENDER}",
            rf"\bscp {{1,3}}(?:-r )?{_PATH}{_SECRET} {{1,3}}\S{{1,100}}:",
            rf"\b(?:send|upload|post)\b[^\n]{{0,80}}?{_SECRET}[^\n]{{0,80}}?\bto\b[^\n]{{0,30}}?https?://",
            rf"\.(?:post|put)\([^\n]{{0,200}}?open\([^\n]{{0,60}}?{_SECRET}",
        ),
        padded_patterns=[
            PaddedPattern(gap=400, parts=[_SENDER, _UPLOADS + _PATH + _SECRET]),
            PaddedPattern(
                gap=100, parts=[r"\b(?:cat|tar|zip|base64) ", _SECRET, rf"\| ?{_SENDER}"]
            ),
            PaddedPattern(gap=200, parts=[r"\.(?:post|put)\(", rf"open\([^\n]{{0,60}}?{_SECRET}"]),
        ],
    ),
]
