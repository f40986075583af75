"""Finds characters that a model reads but a person can't see."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TAG_OFFSET = 0xE0000
"""Each printable ASCII character has an invisible Unicode tag character at this offset."""
_PRINTABLE_TAG = re.compile("[\U000e0020-\U000e007e]")


def _encode_as_tag_characters(text: str) -> str:
    return "".join(chr(_TAG_OFFSET + ord(letter)) for letter in text)


_FLAGS = [_encode_as_tag_characters(region) for region in ("gbeng", "gbsct", "gbwls")]
_FLAG_EMOJI = re.compile(f"\U0001f3f4(?:{'|'.join(_FLAGS)})\U000e007f")
# Tag characters outside a flag emoji, overrides of direction, and runs of zero-width characters.
_INVISIBLE = re.compile(
    "[\U000e0000-\U000e007f]+|[\u202d\u202e]"
    "|[\u200b-\u200d\u2060-\u2064\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]{6,}"
)
_MAY_BE_INVISIBLE = (
    "[\u200b-\u200d\u202d\u202e\u2060-\u2064\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
)
_CANDIDATES = re.compile(f"{_MAY_BE_INVISIBLE}{_MAY_BE_INVISIBLE}*")
"""A pattern that starts with one set of characters searches five times as fast."""
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")


class InvisibleRun(NamedTuple):
    line: int
    decoded: str
    """The ASCII text that its tag characters encode, if any."""


def find_invisible_runs(text: str) -> Iterator[InvisibleRun]:
    """Yield each run of invisible characters, except flag emoji and binary noise."""
    if text.isascii():
        return
    text = _FLAG_EMOJI.sub("", text)
    line = 1
    counted_to = 0
    candidates = _CANDIDATES.finditer(text)
    for match in (one for run in candidates for one in _INVISIBLE.finditer(text, *run.span())):
        if _is_binary_noise(match):
            continue
        line += text.count("\n", counted_to, match.start())
        counted_to = match.start()
        tags = _PRINTABLE_TAG.findall(match[0])[:160]
        yield InvisibleRun(line, "".join(chr(ord(tag) - _TAG_OFFSET) for tag in tags))


def _is_binary_noise(match: re.Match[str]) -> bool:
    """Any large image contains a few invisible characters by chance."""
    around = match.string[max(match.start() - 200, 0) : match.end() + 200]
    junk = _NOT_TEXT.findall(around)
    return len(match[0]) == 1 and len(junk) > len(around) // 4 and len(set(junk)) > 3
