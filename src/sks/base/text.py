"""Normalizes text for comparison, and sanitizes it for output. The fast path imports this."""

from __future__ import annotations

from sks.base import json_output
from sks.base.message import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

CONTROL_CHARACTERS = [
    *range(9),
    *range(11, 32),
    *range(127, 160),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
]
_REPLACE_CONTROLS = dict.fromkeys(CONTROL_CHARACTERS, "\ufffd")
_ESCAPE_NEWLINES = {10: "\\n", 13: "\\r", 0x2028: "\\u2028", 0x2029: "\\u2029"}
# `>` could close the tag around a hook's output, and `@path` makes an agent attach that file.
_ESCAPE_AGENT_SYNTAX = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>@"}

_MIN_SIMILARITY = 60
_SUBSTRING_SIMILARITY = 70


def to_nfc(text: str) -> str:
    """Normalize to Unicode NFC. macOS can store `é` as `e` plus a combining accent."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)


def fold_case(text: str) -> str:
    """Normalize letter case and Unicode form, for case-insensitive comparison."""
    return to_nfc(to_nfc(text).casefold())


def replace_controls(text: str) -> str:
    """Replace control characters, which could move a terminal's cursor or recolour text."""
    return text if text.isprintable() else text.replace("\r\n", "\n").translate(_REPLACE_CONTROLS)


def to_single_line(value: object) -> str:
    return " ".join(replace_controls(str(value)).split())


def quote_for_model(text: str, limit: int | None = None) -> str:
    """Quote untrusted text as one JSON string, cut to `limit`, without invisible characters."""
    line = text if text.isprintable() else " ".join(text.split())
    visible = "".join(filter(str.isprintable, line[:limit]))
    return json_output.dumps(visible, compact=True).translate(_ESCAPE_AGENT_SYNTAX)


def escape_for_ci_log(text: str) -> str:
    """Escape text to one line that no CI service will run as a command.

    GitHub Actions runs a line that starts with `::`. It and Azure Pipelines also run `##[` and
    `##vso[` anywhere in a line.
    """
    line = text if text.isprintable() else replace_controls(text.translate(_ESCAPE_NEWLINES))
    if "[" in line:
        line = line.replace("##", "#\\#")
    return f"\\{line}" if line.lstrip().startswith("::") else line


def pluralize(number: int, noun: str) -> Message:
    """For example, "1 skill" or "2,000 skills"."""
    return Message("{count:,} " + (noun if number == 1 else f"{noun}s"), count=number)


def join_truncated(names: Sequence[str], limit: int = 20) -> str:
    """For example, "a, b and 3 more"."""
    shown = ", ".join(names[:limit])
    if len(names) <= limit:
        return shown
    return Message("{names} and {count:,} more", names=shown, count=len(names) - limit)


def did_you_mean(word: str, choices: Iterable[str], limit: int = 3) -> str:
    """Return " Did you mean x?" for the closest choices, or "" if none is close."""
    from rapidfuzz import fuzz, process, utils

    def similarity(typed: str, choice: str, **_: object) -> float:
        minimum = _SUBSTRING_SIMILARITY if typed and typed in choice else 0
        return max(fuzz.ratio(typed, choice), minimum)

    nearest = process.extract(
        word[:200],
        sorted(set(choices)),
        scorer=similarity,
        processor=utils.default_process,
        limit=limit,
        score_cutoff=_MIN_SIMILARITY,
    )
    if not nearest:
        return ""
    return Message(" Did you mean {names}?", names=" or ".join(choice for choice, _, _ in nearest))


def replace_surrogates(text: str) -> str:
    """Replace lone surrogates, which file names can contain and UTF-8 can't encode."""
    return text.encode(errors="replace").decode()
