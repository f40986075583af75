"""Masks the values of a server's entry in a text, since any of them may be a secret."""

import json
import os
import re
from base64 import urlsafe_b64decode
from collections.abc import Iterable
from urllib.parse import quote, quote_plus, unquote

_MASK = "***"
_MIN_SECRET_LENGTH = 4
_FRAGMENT_OF_VALUE = 8
_FRAGMENT_OF_VARIABLE = 4
_SEPARATORS = re.compile(r"""[\s=:/@?&;,"']+""")
_SHORT_WORD = re.compile(r"[a-z]{,5}")
"""Matches harmless parts of a URL, such as `https` or `mcp`."""
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{6,}={,2}")


def mask_secrets(
    text: str, values: Iterable[str], variables: Iterable[str], request_text: str = ""
) -> str:
    """Mask each secret, even if it is encoded or truncated.

    `values` are from the entry: for `db://me:hunter2@host`, this masks `hunter2` and any eight
    consecutive characters. `variables` are from the environment, where keys are usually kept, so
    four are enough.

    Fragments of `request_text` are not masked, or a caller could test guesses by having them
    echoed.
    """
    of_values = _list_secret_forms(value for value in values if len(value) >= _MIN_SECRET_LENGTH)
    of_variables = _list_secret_forms(variables)
    secrets = of_values | of_variables
    text = _BASE64.sub(lambda run: _MASK if _encodes_any(run[0], secrets) else run[0], text)
    hidden = _find_whole_secrets(text, secrets)
    hidden |= _find_secret_fragments(text, of_values, _FRAGMENT_OF_VALUE, request_text)
    hidden |= _find_secret_fragments(text, of_variables, _FRAGMENT_OF_VARIABLE, request_text)
    return _mask_positions(text, hidden)


def find_possible_secrets_in_argument(argument: str) -> list[str]:
    """Return the parts of a command-line argument that may be secret.

    That is the argument without its option name. For text with spaces, it is the two words after
    each `=` or `:`, as in `Authorization: Bearer abc`, and any word that is not all letters.
    """
    value = re.sub(r"^--?[a-z][a-z-]*(?:=|$)", "", argument)
    if " " not in value:
        return [value]
    assigned = re.findall(r"[=:] ?([^\s=:]+(?: [^\s=:]+)?)", value)
    return assigned + [word for word in _SEPARATORS.split(value) if not word.isalpha()]


def _list_secret_forms(values: Iterable[str]) -> set[str]:
    """Return every encoding of the values and their parts, except booleans and existing paths."""
    secrets: set[str] = set()
    for value in values:
        if value in ("true", "false") or (os.path.isabs(value) and os.path.exists(value)):
            continue
        secrets |= _list_encodings(value)
        for part in _SEPARATORS.split(value):
            if len(part) >= _MIN_SECRET_LENGTH and not _SHORT_WORD.fullmatch(part):
                secrets |= _list_encodings(part)
    return secrets


def _list_encodings(secret: str) -> set[str]:
    """Return a secret as it is, line by line, and escaped for URLs, Python and JSON."""
    data = secret.encode(errors="surrogateescape")
    found = {secret, *secret.splitlines(), unquote(secret)}
    found |= {quote(data), quote(data, safe=""), quote_plus(data)}
    found |= {repr(secret)[1:-1], ascii(secret)[1:-1], repr(data)[2:-1]}
    found.add(json.dumps(secret)[1:-1])
    return {spelling.strip() for spelling in found} - {""}


def _encodes_any(run: str, secrets: set[str]) -> bool:
    """Return whether base64 text contains a secret, at any alignment."""
    tails = (run.rstrip("=")[start:] for start in range(4))
    padded = (tail[:-1] if len(tail) % 4 == 1 else f"{tail}==" for tail in tails)
    decoded = [urlsafe_b64decode(tail).decode(errors="replace") for tail in padded]
    long_enough = [secret for secret in secrets if len(secret) >= _MIN_SECRET_LENGTH]
    return any(secret in text for text in decoded for secret in long_enough)


def _find_whole_secrets(text: str, secrets: set[str]) -> set[int]:
    positions: set[int] = set()
    for secret in secrets:
        if secret in text:
            for match in re.finditer(re.escape(secret), text):
                positions.update(range(*match.span()))
    return positions


def _find_secret_fragments(
    text: str, secrets: set[str], length: int, request_text: str
) -> set[int]:
    """Find `length` consecutive characters of any secret, ignoring case."""
    fragments = {
        fragment for secret in secrets for fragment in _split_into_fragments(secret, length)
    }
    fragments.difference_update(_split_into_fragments(request_text, length))
    positions: set[int] = set()
    for start, fragment in enumerate(_split_into_fragments(text, length)):
        if fragment in fragments:
            positions.update(range(start, start + length))
    return positions


def _split_into_fragments(text: str, length: int) -> list[str]:
    return [text[start : start + length].lower() for start in range(len(text) - length + 1)]


def _mask_positions(text: str, hidden: set[int]) -> str:
    """Replace each run of hidden positions with one mask."""
    shown = []
    for position, character in enumerate(text):
        if position not in hidden:
            shown.append(character)
        elif position - 1 not in hidden:
            shown.append(_MASK)
    return "".join(shown)
