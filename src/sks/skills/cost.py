"""Estimates what text costs in a model's context."""

BYTES_IN_A_TOKEN = 4


def tokens(text: str) -> int:
    return (size(text) + BYTES_IN_A_TOKEN - 1) // BYTES_IN_A_TOKEN


def size(text: str) -> int:
    """Return the text's bytes in UTF-8."""
    return len(text.encode(errors="replace"))
