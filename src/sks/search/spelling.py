"""Guesses what a mistyped, unfinished or abbreviated word was meant to be.

RapidFuzz could measure these distances, but importing it costs two Python starts.
"""

from __future__ import annotations

_MIN_FOR_ONE_TYPO = 4
_MIN_FOR_TWO_TYPOS = 8
_MIN_MISSPELT_NAME = 5
_MIN_PART = 3
_MIN_FIRST_PART = 4
_MIN_LONE_PART = 6
_JOINING_LETTER = "s"  # as in Rechnungsprüfung
_MIN_KEPT = 0.35
"""The share of its words' letters that an abbreviation keeps. Below it lies chance."""


def typos_allowed(length: int) -> int:
    if length >= _MIN_FOR_TWO_TYPOS:
        return 2
    return 1 if length >= _MIN_FOR_ONE_TYPO else 0


def is_within_edits(first: str, second: str, edits: int) -> bool:
    """Tell whether so many insertions, deletions, replacements or swaps make two words equal."""
    if abs(len(first) - len(second)) > edits:
        return False
    if not edits or first == second:
        return first == second
    shared = 0
    while first[shared : shared + 1] == second[shared : shared + 1]:
        shared += 1
    first, second, edits = first[shared:], second[shared:], edits - 1
    is_swap = first[:2] == second[:2][::-1]
    return (
        is_within_edits(first[1:], second[1:], edits)
        or is_within_edits(first[1:], second, edits)
        or is_within_edits(first, second[1:], edits)
        or (is_swap and is_within_edits(first[2:], second[2:], edits))
    )


class Lexicon:
    """Words, or names without their separators: sorted, in UTF-8, each between two line ends."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __contains__(self, word: str) -> bool:
        return f"\n{word}\n".encode() in self.data

    def starting(self, prefix: str) -> list[str]:
        needle = f"\n{prefix}".encode()
        start = self.data.find(needle)
        if start < 0:
            return []
        last_start = self.data.rindex(needle)
        end = self.data.index(b"\n", last_start + 1)
        return self.data[start:end].decode().split()

    def ending(self, suffix: str) -> list[str]:
        pieces = self.data.split(f"{suffix}\n".encode())[:-1]
        return [piece[piece.rfind(b"\n") + 1 :].decode() + suffix for piece in pieces]

    def corrections(self, word: str) -> list[str]:
        """Return the nearest words. One slip leaves a word's start or end whole; two mostly do."""
        most_edits = typos_allowed(len(word))
        if not most_edits:
            return []
        end = word[-3:] if len(word) > 5 else word[-2:]
        pool = {*self.starting(word[:2]), *self.ending(end)}
        candidates = _could_be_meant(word, pool, most_edits)
        for edits in range(1, most_edits + 1):
            nearest = [other for other in candidates if is_within_edits(word, other, edits)]
            if nearest:
                return sorted(nearest)
        return []

    def containing(self, letters: str) -> list[str]:
        """Return the words that have these letters in this order, with any others between."""
        import re

        first, *rest = map(re.escape, letters)
        pattern = first + "".join(f"[^{letter}\n]*+{letter}" for letter in rest) + "[^\n]*"
        words = self.data.decode()
        matches = re.finditer(pattern, words)
        return [words[words.rindex("\n", 0, match.start()) + 1 : match.end()] for match in matches]

    def compounds_with(self, part: str) -> list[str]:
        """Return the words in which the part follows another word's worth of letters."""
        needle = part.encode()
        compounds = []
        position = self.data.find(needle)
        while position >= 0:
            start = self.data.rindex(b"\n", 0, position) + 1
            end = self.data.index(b"\n", position)
            if position - start >= _MIN_FIRST_PART:
                compounds.append(self.data[start:end].decode())
            position = self.data.find(needle, end)
        return sorted(compounds, key=len)

    def split(self, word: str) -> list[str]:
        """Return the known words of which this one is made or, failing that, one long end of it."""
        parts = self._parts_of(word, most=3)
        if parts:
            return parts
        cuts = range(_MIN_FIRST_PART, len(word) - _MIN_LONE_PART + 1)
        ends = [end for cut in cuts for end in (word[cut:], word[:-cut])]
        return [end for end in ends if end in self][:1]

    def _parts_of(self, word: str, most: int) -> list[str]:
        for cut in reversed(range(_MIN_PART, len(word) - _MIN_PART + 1)):
            first = word[:cut]
            if first not in self:
                continue
            for rest in (word[cut:], word[cut:].removeprefix(_JOINING_LETTER)):
                if len(rest) >= _MIN_PART and rest in self:
                    return [first, rest]
                if most > 2 and (parts := self._parts_of(rest, most - 1)):
                    return [first, *parts]
        return []


def _could_be_meant(word: str, pool: set[str], most_edits: int) -> list[str]:
    """Return the words that two cheap tests can't rule out as what a typo was meant to be."""
    letters = set(word)
    # Nearly any four letters are one replacement away from some word.
    most_wrong_letters = 0 if len(word) == _MIN_FOR_ONE_TYPO else most_edits
    similar_in_length = (other for other in pool if abs(len(other) - len(word)) <= most_edits)
    return [
        other for other in similar_in_length if len(letters.difference(other)) <= most_wrong_letters
    ]


def closeness(typed: list[str], name: list[str]) -> float:
    """Rate how near some words are to a name's.

    The result is above 2 for one typo, above 1 for words cut short, above 0 for an abbreviation,
    and 0 for anything else.
    """
    short, full = "".join(typed), "".join(name)
    letters_kept = len(short) / len(full)
    if len(short) >= _MIN_MISSPELT_NAME and is_within_edits(short, full, 1):
        return 3.0
    if _is_cut_short(typed, name):
        return 1 + letters_kept
    if len(typed) > 1 or not _abbreviates(short, name):
        return 0.0
    # People drop vowels first, so each dropped consonant counts against a name.
    consonants_kept = min(1.0, _count_consonants(short) / (_count_consonants(full) or 1))
    return (consonants_kept + letters_kept / 10) / 1.2


def _count_consonants(word: str) -> int:
    return len([letter for letter in word if letter not in "aeiou"])


def _is_cut_short(typed: list[str], name: list[str]) -> bool:
    """Tell whether each word of the name was begun, in any order."""
    unmatched = list(name)
    for start in sorted(typed, key=len, reverse=True):
        whole = next((word for word in unmatched if word.startswith(start)), None)
        if whole is None:
            return False
        unmatched.remove(whole)
    return not unmatched


def _abbreviates(short: str, name: list[str]) -> bool:
    """Tell whether it takes, from words that follow one another, each first letter and others."""
    if short == "".join(word[0] for word in name):
        return True
    for first in range(len(name)):
        reached = {0}
        letters = 0
        for word in name[first:]:
            reached = {end for start in reached for end in _ends_reached(short, start, word)}
            letters += len(word)
            if len(short) in reached and len(short) >= _MIN_KEPT * letters:
                return True
    return False


def _ends_reached(short: str, start: int, word: str) -> list[int]:
    """Return each place in the abbreviation up to which this word can account for it."""
    if short[start : start + 1] != word[0]:
        return []
    ends = []
    position = start
    for letter in word:
        if short[position : position + 1] == letter:
            position += 1
            ends.append(position)
    return ends
