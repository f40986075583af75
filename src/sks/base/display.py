"""Makes a skill's text safe to show, to a person or to a model."""

from sks.base import lean_json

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


def printable(text: str) -> str:
    """Return text that can't move a terminal's cursor, change its colours or reverse a line."""
    return text.replace("\r\n", "\n").translate(_VISIBLE)


def one_line(value: object) -> str:
    return " ".join(printable(str(value)).split())


def quoted(text: str, limit: int | None = None) -> str:
    """Return the start of a text for a model: one JSON string, with nothing that can't be seen."""
    line = text if text.isprintable() else " ".join(text.split())
    visible = "".join(filter(str.isprintable, line[:limit]))
    return lean_json.dumps(visible, compact=True).translate(_AGENTS_SIGNS)


def log_line(text: str) -> str:
    """Return the text as one line that no CI service takes for a command.

    GitHub Actions obeys a line that starts with `::`. It and Azure Pipelines also obey `##[` and
    `##vso[` anywhere in a line.
    """
    line = text.translate(_LINE_ENDS).translate(_VISIBLE)
    if "[" in line:
        line = line.replace("##", "#\\#")
    return f"\\{line}" if line.lstrip().startswith("::") else line
