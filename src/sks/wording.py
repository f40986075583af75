"""Small helpers for the words that people type and read."""

from collections.abc import Iterable

_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def flag(value: object) -> bool | None:
    """The truth value that a word spells, if any."""
    return _FLAGS.get(value.strip().lower()) if isinstance(value, str) else None


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def tokens(text: str) -> int:
    """An estimate of what text costs a model: one token for four bytes of UTF-8."""
    return (len(text.encode(errors="replace")) + 3) // 4


def did_you_mean(word: str, choices: Iterable[str], limit: int = 3) -> str:
    """A space and a sentence that offers the nearest choices. Empty if none is near."""
    from rapidfuzz import fuzz, process, utils

    near = process.extract(
        word[:200],
        sorted(set(choices)),
        scorer=lambda a, b, **_: max(fuzz.ratio(a, b), fuzz.partial_ratio(a, b) * 0.7 * (a in b)),
        processor=utils.default_process,
        limit=limit,
        score_cutoff=60,
    )
    return f" Did you mean {' or '.join(choice for choice, _, _ in near)}?" if near else ""


def is_web_address(text: str) -> bool:
    from urllib.parse import urlsplit

    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
