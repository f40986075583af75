"""The words that people write for true and false."""

_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")


def parse_boolean(value: object) -> bool | None:
    """Return the truth value that a word spells, or None if it spells neither."""
    word = value.strip().lower() if isinstance(value, str) else ""
    if word in _TRUE:
        return True
    if word in _FALSE:
        return False
    return None
