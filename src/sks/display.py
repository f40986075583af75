"""Makes a skill's text safe to show."""

CONTROLS = [
    *range(9),
    *range(11, 32),
    *range(127, 160),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
]
_VISIBLE = dict.fromkeys(CONTROLS, "\ufffd")


def printable(text: str) -> str:
    """Text that can't move a terminal's cursor, change its colours or reverse a line."""
    return text.replace("\r\n", "\n").translate(_VISIBLE)


def one_line(value: object) -> str:
    return " ".join(printable(str(value)).split())
