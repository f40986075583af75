"""Reads one gitignore pattern as git does, and matches it quickly even with many wildcards.

pathspec is not used: even on RE2 it reads character classes, escapes and `***` otherwise than git.

Like git, this works on bytes. A pattern becomes a regular expression in which the text after each
wildcard is taken at its first occurrence and never reconsidered. The first is always as good as
any later one, so nothing is lost, and the expression can't backtrack.
"""

import os
import re
import string
from typing import NamedTuple

_TOKEN = re.compile(
    rb"(?P<stars>\*+)"
    rb"|(?P<slash>\\?/)"
    rb"|(?P<any>\?)"
    rb"|\[(?P<negation>[!^]?+)(?P<members>(?>\[:[a-z]*+:\]|\\.|[^\\])"
    rb"(?:\[:[a-z]*+:\]|\\.|[^\]\\])*+)\]"
    rb"|(?P<malformed>\[|\\\Z)"
    rb"|\\?(?P<literal>.)",
    re.DOTALL,
)
_MEMBER = re.compile(rb"\[:(?P<named>[a-z]*+):\]|\\?(?P<low>.)(?:-\\?(?P<high>.))?", re.DOTALL)
_VISIBLE = string.ascii_letters + string.digits + string.punctuation
_NAMED_CLASSES = {
    b"alnum": string.ascii_letters + string.digits,
    b"alpha": string.ascii_letters,
    b"blank": " \t",
    b"cntrl": "".join(map(chr, [*range(32), 127])),
    b"digit": string.digits,
    b"graph": _VISIBLE,
    b"lower": string.ascii_lowercase,
    b"print": _VISIBLE + " ",
    b"punct": string.punctuation,
    b"space": " \t\n\r",
    b"upper": string.ascii_uppercase,
    b"xdigit": string.hexdigits,
}

# The expressions match a path in which every name, the last too, ends with a slash.
_ANY_LETTER = rb"[^/]"
_ANY_NAME = rb"(?:[^/]*+/)"


class MalformedError(ValueError):
    """Git would match nothing with this pattern."""


class Pattern(NamedTuple):
    text: str
    ignores: bool
    """False for an exception, which starts with `!`."""
    only_folders: bool
    anchored: bool
    """Whether it describes the whole path. Otherwise it describes the last name."""
    expression: re.Pattern[bytes]


def parse(line: str) -> Pattern | None:
    """Return the line's pattern, or None for a comment or a blank line."""
    text = _without_trailing_spaces(line)
    if not text or text.startswith("#"):
        return None
    glob = text.removeprefix("!").removesuffix("/")
    expression = _translate(glob.removeprefix("/").encode(errors="replace"))
    return Pattern(
        text,
        ignores=not text.startswith("!"),
        only_folders=text.endswith("/"),
        anchored="/" in glob,
        expression=re.compile(expression),
    )


def last_match(patterns: list[Pattern], relative: str, is_folder: bool) -> Pattern | None:
    """Return the pattern that decides about a path, supposing that its folder is not ignored."""
    path = os.fsencode(relative.replace(os.sep, "/")) + b"/"
    name = path[path.rfind(b"/", 0, -1) + 1 :]
    for pattern in reversed(patterns):
        applies = is_folder or not pattern.only_folders
        if applies and pattern.expression.fullmatch(path if pattern.anchored else name):
            return pattern
    return None


def _without_trailing_spaces(line: str) -> str:
    """Drop the spaces at the end, except one that a backslash protects."""
    bare = line.rstrip(" ")
    backslashes = len(bare) - len(bare.rstrip("\\"))
    return line[: len(bare) + 1] if backslashes % 2 else bare


def _translate(glob: bytes) -> bytes:
    """Return the regular expression for a whole pattern."""
    names: list[list[re.Match[bytes]]] = [[]]
    for token in _TOKEN.finditer(glob):
        if token["malformed"]:
            raise MalformedError(glob)
        if token["slash"]:
            names.append([])
        else:
            names[-1].append(token)

    between_double_stars: list[list[bytes]] = [[]]
    for tokens in names:
        if _is_double_star(tokens):
            between_double_stars.append([])
        else:
            between_double_stars[-1].append(_translate_name(tokens))
    if _is_double_star(names[-1]):
        between_double_stars[-1].append(_ANY_NAME)  # `a/**` is what is in `a`, not `a` itself
    return _with_gaps(between_double_stars, _ANY_NAME)


def _is_double_star(tokens: list[re.Match[bytes]]) -> bool:
    return len(tokens) == 1 and tokens[0].group().startswith(b"**")


def _translate_name(tokens: list[re.Match[bytes]]) -> bytes:
    """Return the regular expression for the tokens between two slashes."""
    between_stars: list[list[bytes]] = [[]]
    for token in tokens:
        if token["stars"]:
            between_stars.append([])
        elif token["any"]:
            between_stars[-1].append(_ANY_LETTER)
        elif token["members"]:
            between_stars[-1].append(_translate_class(token["members"], bool(token["negation"])))
        else:
            between_stars[-1].append(re.escape(token["literal"]))
    return b"(?>%b/)" % _with_gaps(between_stars, _ANY_LETTER)


def _with_gaps(runs: list[list[bytes]], filler: bytes) -> bytes:
    """Join runs of expressions so that any number of fillers may stand between two of them."""
    first, *others = (b"".join(run) for run in runs)
    if not others:
        return first
    *middle, last = others
    earliest = b"".join(b"(?>%b*?%b)" % (filler, run) for run in middle)
    return first + earliest + filler + b"*" + last


def _translate_class(members: bytes, negated: bool) -> bytes:
    """Return the regular expression for what stands between `[` and `]`."""
    codes: set[int] = set()
    for member in _MEMBER.finditer(members):
        if member["named"] is None:
            low, high = ord(member["low"]), ord(member["high"] or member["low"])
            codes.update([low, *range(low, high + 1)])
        elif member["named"] in _NAMED_CLASSES:
            codes.update(_NAMED_CLASSES[member["named"]].encode())
        else:
            raise MalformedError(members)
    listed = b"".join(b"\\x%02x" % code for code in sorted(codes))
    return b"[^/%b]" % listed if negated else b"(?!/)[%b]" % listed
