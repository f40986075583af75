"""Takes the values of a server's entry out of a text, since any of them may be a secret."""

import json
import os
import re
from base64 import urlsafe_b64decode
from collections.abc import Iterable
from urllib.parse import quote, unquote

_MASK = "***"
_SHORTEST_VALUE = 4
_MAY_BE_SECRET = re.compile(r"(?![a-z]{,5}$).{4,}")
_PIECE = 8
_SEPARATORS = re.compile(r"""[\s=:/@?&;,"']+""")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{6,}={,2}")


def mask(text: str, values: Iterable[str], asked: str = "") -> str:
    """Return the text with a mask for each value and its parts, however they are encoded.

    For `db://me:hunter2@host`, that is `hunter2` and any eight characters in a row. A path that
    exists stays. So does what the caller `asked`, or it could have guesses echoed and checked.
    """
    secrets: set[str] = set()
    for value in values:
        is_public = value in ("true", "false") or (os.path.isabs(value) and os.path.exists(value))
        if len(value) >= _SHORTEST_VALUE and not is_public:
            parts = filter(_MAY_BE_SECRET.fullmatch, _SEPARATORS.split(value))
            secrets.update(*map(_spellings, [value, *parts]))
    text = _BASE64.sub(lambda run: _MASK if _encodes_any(run[0], secrets) else run[0], text)
    pieces = {piece for secret in secrets for piece in _pieces(secret)}.difference(_pieces(asked))
    letters = list(text)
    for start, piece in enumerate(_pieces(text)):
        if piece in pieces:
            letters[start : start + _PIECE] = "\0" * _PIECE
    text = re.sub("\0+", _MASK, "".join(letters))
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, _MASK)
    return text


def values_in_argument(argument: str) -> list[str]:
    """Return an argument less its option's name or, if it is a line of text, some of its words.

    Those are the two words after each `=` or `:`, as in `Authorization: Bearer abc`, and any word
    that has more than letters.
    """
    value = re.sub(r"^--?[a-z][a-z-]*(?:=|$)", "", argument)
    if " " not in value:
        return [value]
    assigned = re.findall(r"[=:] ?([^\s=:]+(?: [^\s=:]+)?)", value)
    return assigned + [word for word in _SEPARATORS.split(value) if not word.isalpha()]


def _pieces(text: str) -> list[str]:
    return [text[start : start + _PIECE] for start in range(len(text) - _PIECE + 1)]


def _spellings(secret: str) -> set[str]:
    """Return a secret as it is, and as URLs, Python and JSON escape it."""
    quoted = [quote(os.fsencode(secret), safe) for safe in ("", "/")]
    return {secret, unquote(secret), *quoted, repr(secret)[1:-1], json.dumps(secret)[1:-1]}


def _encodes_any(run: str, secrets: set[str]) -> bool:
    """Tell whether a run of base64 holds a secret. Other letters may stand before its start."""
    tails = (run.rstrip("=")[start:] for start in range(4))
    padded = (tail[:-1] if len(tail) % 4 == 1 else f"{tail}==" for tail in tails)
    decoded = [urlsafe_b64decode(tail).decode(errors="replace") for tail in padded]
    return any(secret in text for text in decoded for secret in secrets)
