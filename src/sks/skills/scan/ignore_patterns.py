"""Matches paths against the gitignore patterns of one file or setting, without backtracking."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.text import replace_surrogates, to_nfc

MAX_PATTERNS = 10_000
# What pathspec writes for a leading `**/`, for a later `/**`, for `*`, and for a folder's slash.
_ANY_PARENTS = "^(?:.+/)?"
_ANY_FOLDERS = "(?:/.+)?"
_STAR = "[^/]*"
_NAMED_SLASH = "(?P<ps_d>/)"


class Match(NamedTuple):
    pattern: str
    ignores: bool
    """False for a negated pattern, which starts with `!`."""


class IgnorePatterns:
    """The gitignore patterns from one file or setting, which apply below one folder."""

    def __init__(
        self,
        folder: str,
        origin: str,
        lines: Sequence[str],
        ignores_case: bool,
        only_hides: bool = False,
    ):
        """With `only_hides`, a `!` pattern can't re-include what another source ignores."""
        self.folder = folder
        self.origin = origin
        self.ignores_case = ignores_case
        self.only_hides = only_hides
        if sum(1 for line in lines if line and line[0] != "#") > MAX_PATTERNS:
            message = Message(
                "{origin} has over {limit:,} patterns.", origin=origin, limit=MAX_PATTERNS
            )
            raise SksError(message, "too_large")
        compiled = [(line, _compile_pattern(line, ignores_case)) for line in lines]
        self._patterns = [(line, regex) for line, regex in compiled if regex]
        self.lines = [line for line, _ in self._patterns]
        self._any = _join_patterns([regex.pattern for _, regex in self._patterns], ignores_case)

    def match(self, path: str, is_folder: bool) -> Match | None:
        """Return the last pattern that matches a path. Its parent must not be ignored."""
        relative = path.removeprefix(os.path.join(self.folder, "")).replace(os.sep, "/")
        relative = to_nfc(replace_surrogates(relative)) + ("/" if is_folder else "")
        if self._any.match(relative):
            for line, regex in reversed(self._patterns):
                if regex.match(relative):
                    return Match(line.rstrip(), ignores=not line.startswith("!"))
        return None

    def without_catch_all(self, root: str) -> IgnorePatterns:
        """Drop the patterns that would ignore everything in the root, such as `skills/*`."""
        any_entry = os.path.join(root, "\x01\x02\x03")

        def hides_all(patterns: IgnorePatterns) -> bool:
            match = patterns.match(any_entry, is_folder=True)
            return match is not None and match.ignores

        def select(lines: list[str]) -> IgnorePatterns:
            return IgnorePatterns(self.folder, self.origin, lines, self.ignores_case)

        # In the root's own file, `*` followed by `!` patterns is an allowlist.
        has_exceptions = any(line.startswith("!") for line in self.lines)
        if (self.folder == root and has_exceptions) or not hides_all(self):
            return self
        return select([line for line in self.lines if not hides_all(select([line]))])


def is_valid_pattern(line: str) -> bool:
    """Return False for a comment, a blank line, or a pattern that can't match anything."""
    return _compile_pattern(line, ignores_case=False) is not None


@lru_cache(maxsize=MAX_PATTERNS)
def _compile_pattern(line: str, ignores_case: bool) -> re.Pattern[str] | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern  # slow to import

    try:
        expression, _ = GitIgnoreSpecPattern.pattern_to_regex(to_nfc(replace_surrogates(line)))
        if expression is None or not line.strip("!/ "):
            return None
        expression = _anchor(expression).replace(_NAMED_SLASH, "/")
        return _compile_regex(_prevent_backtracking(expression), ignores_case)
    except (ValueError, re.error):
        return None


def _anchor(expression: str) -> str:
    """Stop an expression for a folder from also matching everything below it.

    Otherwise `!docs/` would re-include `docs/private/`, which an earlier `private/` ignores.
    """
    if expression.endswith("/"):  # `a/**` is what is in the folder, and not the folder
        return f"{expression}."
    if expression == _NAMED_SLASH:  # `*/`
        return r".*/\Z"
    return expression if expression == "." else rf"{expression}\Z"


def _prevent_backtracking(expression: str) -> str:
    """Make each wildcard that another follows keep its earliest match, as `fnmatch` does.

    The result is the same, but `*a*a*a*a*a*b` in a cloned project can't make a scan hang.
    """

    def fix_stars(part: str) -> str:
        first, *rest = part.split(_STAR)
        middle = "".join(f"(?>{_STAR}?{text})" for text in rest[:-1])
        return first + middle + "".join(_STAR + text for text in rest[-1:])

    first, *rest = map(fix_stars, expression.split(_ANY_FOLDERS))
    middle = "".join(f"(?>(?:/.+?)??{part}(?=/))" for part in rest[:-1])
    return first + middle + "".join(_ANY_FOLDERS + part for part in rest[-1:])


def _join_patterns(expressions: list[str], ignores_case: bool) -> re.Pattern[str]:
    """Most paths match no pattern, and one regex with a shared prefix says so fastest."""
    by_name = [
        one.removeprefix(_ANY_PARENTS) for one in expressions if one.startswith(_ANY_PARENTS)
    ]
    by_path = [one for one in expressions if not one.startswith(_ANY_PARENTS)]
    choices = [*by_path, f"{_ANY_PARENTS}(?:{'|'.join(by_name) or '(?!)'})"]
    return _compile_regex("|".join(choices), ignores_case)


def _compile_regex(expression: str, ignores_case: bool) -> re.Pattern[str]:
    with warnings.catch_warnings(action="ignore"):  # about future meanings of `[[` and `[a--b]`
        return re.compile(expression, re.DOTALL | (re.IGNORECASE if ignores_case else 0))
