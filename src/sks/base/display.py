"""Makes a skill's text safe to show."""

CONTROLS = [
    *range(9),
    *range(11, 32),
    *range(127, 160),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
]
_VISIBLE = dict.fromkeys(CONTROLS, "\ufffd")
_LINE_ENDS = {10: "\\n", 13: "\\r", 0x2028: "\\u2028", 0x2029: "\\u2029"}


def printable(text: str) -> str:
    """Return text that can't move a terminal's cursor, change its colours or reverse a line."""
    return text.replace("\r\n", "\n").translate(_VISIBLE)


def one_line(value: object) -> str:
    return " ".join(printable(str(value)).split())


def log_line(text: str) -> str:
    """Return the text as one line that no CI service takes for a command.

    GitHub Actions obeys a line that starts with `::`. It and Azure Pipelines also obey `##[` and
    `##vso[` anywhere in a line.
    """
    line = text.translate(_LINE_ENDS).translate(_VISIBLE)
    if "[" in line:
        line = line.replace("##", "#\\#")
    return f"\\{line}" if line.lstrip().startswith("::") else line
