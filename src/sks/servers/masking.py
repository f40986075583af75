"""Finds the secrets in a server's entry, and takes them out of any text that is shown."""

import json
import re
from base64 import urlsafe_b64decode
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote, unquote_plus

MASK = "***"
SHORTEST_SECRET = 4
_SHORTEST_PIECE = 4

_KEY_WORD = (
    r"(?:[a-z]{,20}(?:key|token|secret|password|passwd|passphrase)|pass|pwd|pw|pat|pin|dsn|sig|signature"
    r"|auth|authorization|bearer|cookie|credentials?|session)"
)
_HAS_KEY_WORD = re.compile(
    rf"key|token|secret|pass|pwd|auth|cred|(?<![a-z]){_KEY_WORD}s?(?![a-z])", re.IGNORECASE
)
_PLAIN_VALUE = re.compile(r"[A-Za-z]{1,14}(?:[-_./][A-Za-z]{1,14}){,2}(?:-\d)?|\d{1,5}")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{6,}={,2}")

_KEY_NAME = rf"(?!no-)(?:[a-z0-9]{{1,30}}[-_.]){{,5}}{_KEY_WORD}"
_KEY_OPTION = re.compile(rf"--?{_KEY_NAME}", re.IGNORECASE)
_CREDENTIALS = re.compile(
    r"://(?P<user>[^/\s:@]*)(?::(?!\d+/)(?P<password>[^\s@]*(?:@[^/\s@]*)*))?@"
)
_NAMED_VALUE = re.compile(
    rf"-{{,2}}{_KEY_NAME}(?:=|: *(?!/))(?:(?:Bearer|Basic) )?(?P<value>.+)",
    re.IGNORECASE | re.DOTALL,
)
"""A whole argument such as `--password=…` or `Authorization: …`, whose value may hold anything."""
_VARIABLE = re.compile(r"\$\{[^}]*?(?::-(?P<default>[^}]*))?\}")
_IN_A_QUERY = re.compile(r"[?&](?P<name>[^=&?\s]+)=(?P<value>[^&#\s]+)")
_AFTER_A_KEY = re.compile(
    rf"""(?<![\w.-]) (?: -{{,2}}{_KEY_NAME} (?: = | "?:\ *(?!/) ) | --{_KEY_NAME}\ +(?!-) )
    ["']? (?:(?:Bearer|Basic)\ )? (?P<value> [^\s"';&]+ )""",
    re.IGNORECASE | re.VERBOSE,
)
"""As in `--token=…`, `API_KEY=…`, `Authorization: Bearer …`, and JSON or a shell's line."""


def is_secret(name: str, value: str) -> bool:
    """Tell whether to hide a named value. Only a plain word or number under a plain name is not."""
    return bool(_HAS_KEY_WORD.search(name)) or not _PLAIN_VALUE.fullmatch(value)


def secrets_in(words: list[str]) -> list[str]:
    """Return what a command line or a URL has in the places of passwords and keys."""
    found = [word[start:end] for word, spans in _secret_spans(words) for start, end in spans]
    return [*found, *map(unquote_plus, found)]


def shown(words: list[str]) -> str:
    """Return a command line or a URL with a mask in those places. A variable stays as written."""
    texts = []
    for word, spans in _secret_spans(words):
        hidden = {place for span in spans for place in range(*span)}
        for variable in _VARIABLE.finditer(word):
            hidden -= set(range(*variable.span())) - set(range(*variable.span("default")))
        texts.append(_masked(word, hidden))
    return " ".join(texts)


def _secret_spans(words: list[str]) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    for before, word in zip(["", *words], words, strict=False):
        if _KEY_OPTION.fullmatch(before) and not word.startswith("--"):
            yield word, [(0, len(word))]
            continue
        spans = [found.span("value") for found in _AFTER_A_KEY.finditer(word)]
        if whole := _NAMED_VALUE.fullmatch(word):
            spans.append(whole.span("value"))
        for found in _IN_A_QUERY.finditer(word) if "://" in word else []:
            if is_secret(found["name"], found["value"]):
                spans.append(found.span("value"))
        for found in _CREDENTIALS.finditer(word):
            if found["password"]:
                spans.append(found.span("password"))
            if is_secret("", found["user"]):  # a token may stand for the user
                spans.append(found.span("user"))
        yield word, spans


def without_whole(text: str, secrets: Iterable[str]) -> str:
    """Return the text with a mask for each secret, in any of its spellings."""
    spellings = sorted(_spellings(secrets), key=len, reverse=True)
    text = _BASE64.sub(lambda run: MASK if _encodes_any(run[0], spellings) else run[0], text)
    for spelling in spellings:
        text = text.replace(spelling, MASK)
    return text


def _encodes_any(run: str, spellings: list[str]) -> bool:
    """Tell whether a run of base64 holds a secret. Other letters may stand before its start."""
    tails = (run.rstrip("=")[start:] for start in range(4))
    padded = (tail[:-1] if len(tail) % 4 == 1 else f"{tail}==" for tail in tails)
    decoded = [urlsafe_b64decode(tail).decode(errors="replace") for tail in padded]
    long_enough = [spelling for spelling in spellings if len(spelling) >= SHORTEST_SECRET]
    return any(spelling in text for text in decoded for spelling in long_enough)


def without_pieces(text: str, secrets: Iterable[str], asked: str = "") -> str:
    """Return the text with a mask for each piece of a secret, in either letter case.

    Pieces of what the caller `asked` stay, or it could spell a secret out by having guesses echoed.
    """
    pieces: set[str] = set()
    for spelling in _spellings(secrets):
        pieces.update(_pieces(spelling))
    pieces.difference_update(_pieces(asked))
    hidden: set[int] = set()
    for start, piece in enumerate(_pieces(text)):
        if piece in pieces:
            hidden.update(range(start, start + _SHORTEST_PIECE))
    return _masked(text, hidden)


def _masked(text: str, hidden: set[int]) -> str:
    """Return the text with one mask for each stretch of hidden positions."""
    shown = []
    for position, character in enumerate(text):
        if position not in hidden:
            shown.append(character)
        elif position - 1 not in hidden:
            shown.append(MASK)
    return "".join(shown)


def _pieces(text: str) -> list[str]:
    starts = range(len(text) - _SHORTEST_PIECE + 1)
    return [text[start : start + _SHORTEST_PIECE].lower() for start in starts]


def _spellings(secrets: Iterable[str]) -> set[str]:
    """Return each secret as it is, line by line, and as URLs, Python and JSON escape it."""
    found = set()
    for secret in secrets:
        data = secret.encode(errors="surrogateescape")
        found |= {secret, *secret.splitlines(), unquote(secret)}
        found |= {quote(data), quote(data, safe=""), quote_plus(data)}
        found |= {repr(secret)[1:-1], ascii(secret)[1:-1], repr(data)[2:-1]}
        found.add(json.dumps(secret)[1:-1])
    return {spelling.strip() for spelling in found} - {""}
