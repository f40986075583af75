"""Decides which text can go in a script's header without changing the program.

Words are safe everywhere. The allowed punctuation depends on the kind of comment or string: `*/`
would end a C comment, for example. If the kind is unknown, the strictest rule applies.
"""

import re
import string
from typing import NamedTuple

from sks.skills import languages
from sks.skills.languages import Language


class CommentContext(NamedTuple):
    """The punctuation that is safe in one kind of comment or string."""

    free: str
    """The characters that are safe anywhere."""
    runs: str = ""
    """A pattern that each run of other punctuation must match."""
    quotes: str | None = None
    """If the context is unknown, the quote characters that no earlier line leaves open."""

    def find_unsafe(self, text: str) -> str:
        """Return the first unsafe part of the text, or ""."""
        for character in text:
            if not (character.isprintable() or _ALSO_TEXT.match(character)):
                return character
        if self.quotes is not None:
            text = text.translate(_STRAIGHT_QUOTES)
            if unpaired := _find_unpaired(text):
                return unpaired
            for quote in self.quotes:
                text = re.sub(f"(?<!{quote}){quote}(?!{quote})", " ", text)
        if others := _list_punctuation_except(self.free):
            for run in re.finditer(f"[{re.escape(others)}]+", text):
                if not re.fullmatch(self.runs, run[0]):
                    return run[0]
        return ""


def _list_punctuation_except(characters: str) -> str:
    return "".join(mark for mark in string.punctuation if mark not in characters)


# Spaces, joiners, and the bytes of a file that is not UTF-8.
_ALSO_TEXT = re.compile("[\t\xa0\u3000\u200c\u200d\udc80-\udcff]")
_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„", "''''\"\"\"")  # PowerShell treats these as quotes
_LINE_COMMENT = CommentContext(string.punctuation)
_PREPROCESSED_LINE_COMMENT = CommentContext(_list_punctuation_except("\\<>?"), "[<>?]")
_BLOCK_COMMENT = CommentContext(_list_punctuation_except("\\<>?*/"), r"[<>?*/]|//|\*\*")
_UNKNOWN = CommentContext(".,:;_?", r"\[?\(?(?:\+\+?|#)?\)?\]?|[/*=!~-]|//")
_LINE_MARKER = re.compile(
    r"""|#+['!]?|//+!?|--+(?: ?\|)?|;+|%+|\*+>?|!+>?|'+|["|>~\\⍝c]|::|@?rem|dnl|nb\.|\.\\\"""",
    re.IGNORECASE,
)
_CLOSERS = {
    "/*": "*/",
    "/**": "*/",
    "(*": "*)",
    "{-": "-}",
    "{#": "#}",
    "<#": "#>",
    "<!--": "-->",
    "--[[": "]]",
}
_ONE_LINE_STRING = r"""(?!"{3})"[^"\\\r\n]*+"|(?!'{3})'[^'\\\r\n]*+'"""
_PLAIN_CODE = r"<\?php|[\w.,;:=*@-]|\s|\([\w\s.,=\"'-]{0,80}\)"
_ENCODING = re.compile(r"coding[:=][ \t]*([-\w.]+)")


def detect_context(
    above: str, marker: str, path: str, known: Language | None = None
) -> CommentContext:
    """Detect the kind of comment or string that a header is in."""
    first_line, _, _ = above.partition("\n")
    language = known or languages.from_shebang(first_line) or languages.from_extension(path)
    marker = marker.strip()
    if language and language.comment != "::":  # a batch file expands and splits its comments
        unfinished = _strip_closed_prefix(above, language)
        if not unfinished and marker.startswith(language.comment):
            return _PREPROCESSED_LINE_COMMENT if language.preprocessed else _LINE_COMMENT
        if language.comment == "//" and unfinished.startswith("/*") and "*/" not in unfinished:
            return _BLOCK_COMMENT
        opening = unfinished[:3]
        is_docstring = opening in ('"""', "'''") and unfinished.count(opening) == 1
        if language is languages.LANGUAGES["python"] and is_docstring:
            quote = unfinished[0]
            return CommentContext(_list_punctuation_except("\\" + quote), quote)
    comments = [marker, language.comment if language else "#"]
    return _UNKNOWN._replace(quotes=_find_safe_quote_characters(above, comments))


def is_comment(marker: str, closer: str) -> bool:
    """Return whether a line with this prefix and suffix is a complete comment."""
    marker = marker.strip()
    if marker in _CLOSERS:
        return closer == _CLOSERS[marker]
    is_string = marker.startswith(("'", '"')) and bool(closer)
    return bool(_LINE_MARKER.fullmatch(marker)) and not is_string


def needs_closer(marker: str) -> bool:
    """Return whether the marker opens a block comment, such as `/*`."""
    return marker.strip() in _CLOSERS


def find_declared_encodings(lines: list[str]) -> list[str]:
    """Return the `coding:` declarations in the first two lines, where Python and Ruby look."""
    return _ENCODING.findall("".join(lines[:2]))


def keeps_ascii_when_read_as(text: str, encoding: str) -> bool:
    """Return whether UTF-8 text keeps its ASCII characters when read in this encoding."""
    try:
        read = text.encode(errors="surrogateescape").decode(encoding)
    except LookupError:
        return text.isascii()
    except UnicodeError:
        return False
    return read.encode("ascii", "ignore") == text.encode("ascii", "ignore")


def _strip_closed_prefix(above: str, language: Language) -> str:
    """Return what remains after the leading simple code, closed comments and closed strings."""
    finished = [
        r"\A#![^\r\n]*",
        rf"(?<!\S){re.escape(language.comment)}(?!\[)[^\r\n]*",  # Lua's `--[[` opens a block
        _ONE_LINE_STRING,
    ]
    if language.comment == "//":
        finished.append(r"/\*(?:(?!/\*).)*?\*/")
    if language is languages.LANGUAGES["python"]:
        finished += [r'"{3}[^\\]*?"{3}', r"'{3}[^\\]*?'{3}"]
    finished.append(rf"(?![ftFT][rR]?[\"'])(?:{_PLAIN_CODE})")  # an f-string holds code
    return re.sub(f"(?:{'|'.join(finished)})*+", "", above, count=1, flags=re.DOTALL)


def _find_safe_quote_characters(above: str, comments: list[str]) -> str:
    """Return the quote characters that can't close a string left open by this text."""
    markers = tuple(marker for marker in comments if marker)
    lines = [line for line in above.splitlines() if not line.lstrip().startswith(markers)]
    code = re.sub(rf"""\\.|"{{3}}|'{{3}}|{_ONE_LINE_STRING}""", "", "\n".join(lines))
    return "".join(quote for quote in "'\"" if quote not in code)


def _find_unpaired(text: str) -> str:
    """Return an unbalanced bracket or double quote. Some languages require balance in comments."""
    if text.count('"') % 2:
        return '"'
    for opening, closing in ("()", "[]"):
        depth = 0
        for character in text:
            if character == opening:
                depth += 1
            elif character == closing:
                depth -= 1
            if depth < 0:
                return closing
        if depth:
            return opening
    return ""
