"""Text as it is compared, shown and put into messages. It is on the lean path."""

from __future__ import annotations

from sks.base import json_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

CONTROLS = [
    *range(9),
    *range(11, 32),
    *range(127, 160),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
]
_VISIBLE = dict.fromkeys(CONTROLS, "\ufffd")
_LINE_ENDS = {10: "\\n", 13: "\\r", 0x2028: "\\u2028", 0x2029: "\\u2029"}
# An angle bracket could close the tag around a hook's text, and agents attach the file at an `@`.
_AGENTS_SIGNS = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>@"}

_LEAST_LIKENESS = 60
_LIKENESS_OF_A_PART = 70


def composed(text: str) -> str:
    """Return the text as keyboards type it (NFC). Some file systems store accents apart."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)


def folded(text: str) -> str:
    """Return a form in which letter case, and the way that accents are stored, don't count."""
    return composed(composed(text).casefold())


# Makes a skill's text safe to show, to a person or to a model.


def printable(text: str) -> str:
    """Return text that can't move a terminal's cursor, change its colours or reverse a line."""
    return text.replace("\r\n", "\n").translate(_VISIBLE)


def one_line(value: object) -> str:
    return " ".join(printable(str(value)).split())


def quoted(text: str, limit: int | None = None) -> str:
    """Return the start of a text for a model: one JSON string, with nothing that can't be seen."""
    line = text if text.isprintable() else " ".join(text.split())
    visible = "".join(filter(str.isprintable, line[:limit]))
    return json_output.dumps(visible, compact=True).translate(_AGENTS_SIGNS)


def log_line(text: str) -> str:
    """Return the text as one line that no CI service takes for a command.

    GitHub Actions obeys a line that starts with `::`. It and Azure Pipelines also obey `##[` and
    `##vso[` anywhere in a line.
    """
    line = text.translate(_LINE_ENDS).translate(_VISIBLE)
    if "[" in line:
        line = line.replace("##", "#\\#")
    return f"\\{line}" if line.lstrip().startswith("::") else line


# Phrases that messages share.


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def some_of(names: Sequence[str], most: int = 20) -> str:
    """Return the first names with commas between, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def did_you_mean(word: str, choices: Iterable[str], limit: int = 3) -> str:
    """Return a space and a sentence that offers the nearest choices, or nothing if none is near."""
    from rapidfuzz import fuzz, process, utils

    def likeness(typed: str, choice: str, **_: object) -> float:
        least = _LIKENESS_OF_A_PART if typed and typed in choice else 0
        return max(fuzz.ratio(typed, choice), least)

    nearest = process.extract(
        word[:200],
        sorted(set(choices)),
        scorer=likeness,
        processor=utils.default_process,
        limit=limit,
        score_cutoff=_LEAST_LIKENESS,
    )
    if not nearest:
        return ""
    return f" Did you mean {' or '.join(choice for choice, _, _ in nearest)}?"


def valid(text: str) -> str:
    """Return text that can be encoded. File names and arguments can hold lone surrogates."""
    return text.encode(errors="replace").decode()
