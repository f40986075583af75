"""Takes secrets out of text that a server or a library wrote, however it spelt or cut them."""

import json
from collections.abc import Iterable
from urllib.parse import quote, quote_plus, unquote

MASK = "***"
_SHORTEST_PIECE = 4


def without_whole(text: str, secrets: Iterable[str]) -> str:
    """Return the text with a mask for each secret, in any of its spellings."""
    for spelling in sorted(_spellings(secrets), key=len, reverse=True):
        text = text.replace(spelling, MASK)
    return text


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
