"""Tells whether a trigger that someone else wrote is fit to be stored and shown."""

from sks.base.display import CONTROLS

_SURROGATES = range(0xD800, 0xE000)
_INVISIBLE_TAGS = range(0xE0000, 0xE0080)
_UNFIT = frozenset(map(chr, [*CONTROLS, *_SURROGATES, *_INVISIBLE_TAGS])) - {"\r"}


def is_plain(text: str) -> bool:
    """Tell whether the text has no control characters other than tabs and line ends."""
    return _UNFIT.isdisjoint(text)
