"""Spelling correction: typos, unfinished words, abbreviations and compounds.

RapidFuzz could compute these distances, but importing it takes as long as two Python startups.
"""

from __future__ import annotations

_MIN_FOR_SWAP = 3
_MIN_FOR_ONE_TYPO = 4
_MIN_FOR_TWO_TYPOS = 8
_MIN_MISSPELT_NAME = 5
_MIN_PART = 3
_MIN_FIRST_PART = 4
_MIN_LONE_PART = 6
_JOINING_LETTER = "s"  # as in Rechnungsprüfung
_MIN_ABBREVIATION_RATIO = 0.35
"""An abbreviation must keep this fraction of the letters. Shorter ones match by chance."""


def max_typos_for_length(length: int) -> int:
    if length >= _MIN_FOR_TWO_TYPOS:
        return 2
    return 1 if length >= _MIN_FOR_ONE_TYPO else 0


def list_swaps(word: str) -> list[str]:
    """Return the word with each pair of neighbouring letters swapped. `pfd` gives `pdf`."""
    places = range(len(word) - 1) if len(word) >= _MIN_FOR_SWAP else ()
    swaps = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in places)
    return [swap for swap in swaps if swap != word]


def is_within_edits(first: str, second: str, edits: int) -> bool:
    """Return whether `edits` insertions, deletions, replacements or swaps make them equal."""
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
    """A sorted word list as UTF-8, with a newline before and after each word."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __contains__(self, word: str) -> bool:
        return f"\n{word}\n".encode() in self.data

    def find_words_with_prefix(self, prefix: str) -> list[str]:
        needle = f"\n{prefix}".encode()
        start = self.data.find(needle)
        if start < 0:
            return []
        last_start = self.data.rindex(needle)
        end = self.data.index(b"\n", last_start + 1)
        return self.data[start:end].decode().split()

    def find_words_with_suffix(self, suffix: str) -> list[str]:
        pieces = self.data.split(f"{suffix}\n".encode())[:-1]
        return [piece[piece.rfind(b"\n") + 1 :].decode() + suffix for piece in pieces]

    def find_corrections(self, word: str) -> list[str]:
        """Return the nearest words.

        One typo leaves the start or the end intact, and two usually do.
        """
        most_edits = max_typos_for_length(len(word))
        if len(word) <= _MIN_FOR_ONE_TYPO and (
            swapped := [one for one in list_swaps(word) if one in self]
        ):
            return swapped
        if not most_edits:
            return []
        end = word[-3:] if len(word) > 5 else word[-2:]
        pool = {*self.find_words_with_prefix(word[:2]), *self.find_words_with_suffix(end)}
        candidates = _drop_impossible_candidates(word, pool, most_edits)
        for edits in range(1, most_edits + 1):
            nearest = [other for other in candidates if is_within_edits(word, other, edits)]
            if nearest:
                return sorted(nearest)
        return []

    def find_words_with_subsequence(self, letters: str) -> list[str]:
        """Return the words that contain these letters in order, with any others between."""
        import re

        first, *rest = map(re.escape, letters)
        pattern = first + "".join(f"[^{letter}\n]*+{letter}" for letter in rest) + "[^\n]*"
        words = self.data.decode()
        matches = re.finditer(pattern, words)
        return [words[words.rindex("\n", 0, match.start()) + 1 : match.end()] for match in matches]

    def find_compounds_with(self, part: str) -> list[str]:
        """Return the words in which `part` follows at least four other letters."""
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

    def split_compound(self, word: str) -> list[str]:
        """Split a compound into known words, or else return one long known prefix or suffix."""
        parts = self._split_into_known_words(word, most=3)
        if parts:
            return parts
        cuts = range(_MIN_FIRST_PART, len(word) - _MIN_LONE_PART + 1)
        ends = [end for cut in cuts for end in (word[cut:], word[:-cut])]
        return [end for end in ends if end in self][:1]

    def _split_into_known_words(self, word: str, most: int) -> list[str]:
        for cut in reversed(range(_MIN_PART, len(word) - _MIN_PART + 1)):
            first = word[:cut]
            if first not in self:
                continue
            for rest in (word[cut:], word[cut:].removeprefix(_JOINING_LETTER)):
                if len(rest) >= _MIN_PART and rest in self:
                    return [first, rest]
                if most > 2 and (parts := self._split_into_known_words(rest, most - 1)):
                    return [first, *parts]
        return []


def _drop_impossible_candidates(word: str, pool: set[str], most_edits: int) -> list[str]:
    """Rule out candidates by length and letters, before computing edit distances."""
    letters = set(word)
    # Nearly any four letters are one replacement away from some word.
    most_wrong_letters = 0 if len(word) == _MIN_FOR_ONE_TYPO else most_edits
    similar_in_length = (other for other in pool if abs(len(other) - len(word)) <= most_edits)
    return [
        other for other in similar_in_length if len(letters.difference(other)) <= most_wrong_letters
    ]


def name_similarity(typed: list[str], name: list[str]) -> float:
    """Score how close the typed words are to a name's words.

    The result is 3 for one typo, above 1 for truncated words, above 0 for an abbreviation, and
    otherwise 0.
    """
    short, full = "".join(typed), "".join(name)
    letters_kept = len(short) / len(full)
    is_long = len(short) >= _MIN_MISSPELT_NAME
    if is_within_edits(short, full, 1) if is_long else full in list_swaps(short):
        return 3.0
    if _is_truncation(typed, name):
        return 1 + letters_kept
    if len(typed) > 1 or not _abbreviates(short, name):
        return 0.0
    # People drop vowels first, so each dropped consonant counts against a name.
    consonants_kept = min(1.0, _count_consonants(short) / (_count_consonants(full) or 1))
    return (consonants_kept + letters_kept / 10) / 1.2


def _count_consonants(word: str) -> int:
    return len([letter for letter in word if letter not in "aeiou"])


def _is_truncation(typed: list[str], name: list[str]) -> bool:
    """Return whether each word of the name has a typed prefix, in any order."""
    unmatched = list(name)
    for start in sorted(typed, key=len, reverse=True):
        whole = next((word for word in unmatched if word.startswith(start)), None)
        if whole is None:
            return False
        unmatched.remove(whole)
    return not unmatched


def _abbreviates(short: str, name: list[str]) -> bool:
    """Return whether `short` abbreviates consecutive words, as `imgrsz` does `image resize`."""
    if short == "".join(word[0] for word in name):
        return True
    for first in range(len(name)):
        reached = {0}
        letters = 0
        for word in name[first:]:
            reached = {end for start in reached for end in _match_ends(short, start, word)}
            letters += len(word)
            if len(short) in reached and len(short) >= _MIN_ABBREVIATION_RATIO * letters:
                return True
    return False


def _match_ends(short: str, start: int, word: str) -> list[int]:
    """Return each offset in the abbreviation up to which this word can match it."""
    if short[start : start + 1] != word[0]:
        return []
    ends = []
    position = start
    for letter in word:
        if short[position : position + 1] == letter:
            position += 1
            ends.append(position)
    return ends
