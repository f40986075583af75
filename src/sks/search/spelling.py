"""Guesses what a mistyped or unfinished word was meant to be.

RapidFuzz could measure these distances, but importing it costs two Python starts.
"""

from __future__ import annotations


def typos_allowed(length: int) -> int:
    return 0 if length < 4 else 1 if length < 8 else 2


def is_within_edits(a: str, b: str, edits: int) -> bool:
    """Whether so many insertions, deletions, replacements or swaps turn one into the other."""
    if abs(len(a) - len(b)) > edits:
        return False
    if not edits or a == b:
        return a == b
    at = 0
    while a[at : at + 1] == b[at : at + 1]:
        at += 1
    a, b, edits = a[at:], b[at:], edits - 1
    return (
        is_within_edits(a[1:], b[1:], edits)
        or is_within_edits(a[1:], b, edits)
        or is_within_edits(a, b[1:], edits)
        or (a[:2] == b[1::-1] and is_within_edits(a[2:], b[2:], edits))
    )


class Lexicon:
    """Words, or names without their separators: sorted, in UTF-8, each between two line ends."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __contains__(self, word: str) -> bool:
        return f"\n{word}\n".encode() in self.data

    def starting(self, prefix: str) -> list[str]:
        needle = f"\n{prefix}".encode()
        if (first := self.data.find(needle)) < 0:
            return []
        return (
            self.data[first : self.data.index(b"\n", self.data.rindex(needle) + 1)].decode().split()
        )

    def ending(self, suffix: str) -> list[str]:
        pieces = self.data.split(f"{suffix}\n".encode())[:-1]
        return [piece[piece.rfind(b"\n") + 1 :].decode() + suffix for piece in pieces]

    def corrections(self, word: str) -> list[str]:
        """The nearest words. One slip leaves a word's start or its end whole, and two mostly do."""
        most = typos_allowed(len(word))
        if not most:
            return []
        pool = {*self.starting(word[:2]), *self.ending(word[-3 if len(word) > 5 else -2 :])}
        letters = set(word)
        near = [it for it in pool if abs(len(it) - len(word)) <= most >= len(letters - set(it))]
        if len(word) == 4:  # nearly any four letters are one change from some word
            near = [it for it in near if letters <= set(it)]
        for edits in range(1, most + 1):
            if found := [it for it in near if is_within_edits(word, it, edits)]:
                return sorted(found)
        return []

    def containing(self, letters: str) -> list[str]:
        """The words that have these letters in this order, with any others between."""
        import re

        first, *rest = map(re.escape, letters)
        pattern = first + "".join(f"[^{letter}\n]*+{letter}" for letter in rest) + "[^\n]*"
        words = self.data.decode()
        matches = re.finditer(pattern, words)
        return [words[words.rindex("\n", 0, it.start()) + 1 : it.end()] for it in matches]

    def split(self, word: str) -> list[str]:
        """The two or three known words that were run together, if there are such."""
        for at in range(len(word) - 3, 2, -1):
            if word[:at] in self:
                rest = word[at:]
                if rest in self:
                    return [word[:at], rest]
                for cut in range(len(rest) - 3, 2, -1):
                    if rest[:cut] in self and rest[cut:] in self:
                        return [word[:at], rest[:cut], rest[cut:]]
        return []
