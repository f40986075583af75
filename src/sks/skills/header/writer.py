"""Spells the values of a header, and refuses lines that would change the script around it."""

import json
import re
import string
from typing import NamedTuple

import yaml

from sks.base.errors import SksError
from sks.skills import languages
from sks.skills.languages import Language
from sks.skills.skill import is_markdown

_PLAIN = re.compile(r"[^\W_][\w ./()+'-]*(?<! )")
_NOT_UNICODE = re.compile("[\ud800-\udfff]")


def scalar(text: str) -> str:
    """Return YAML that every parser reads as this text. Some end a header at any `---`."""
    if _PLAIN.fullmatch(text) and "---" not in text:
        try:
            if yaml.safe_load(text) == text:
                return text
        except ValueError:  # looks like a date, but is none
            pass
    quoted = json.dumps(text, ensure_ascii=False)
    if "---" in text:
        quoted = quoted.replace("--", "-\\x2d")
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


class Writer:
    """Writes for one header. `above` is the file's text up to the header's first key."""

    def __init__(
        self, path: str, above: str, marker: str, closer: str = "", language: Language | None = None
    ) -> None:
        self.path = path
        self.is_script = not is_markdown(path)
        self.is_comment = _is_comment(marker, closer)
        self.surroundings = _surroundings_of(above, marker, path, language)

    def scalar(self, text: str) -> str:
        """Return the usual YAML for the text, or single quotes where its escapes would do harm."""
        usual = scalar(text)
        if not (self.is_script and self.surroundings.unsafe_part(usual)):
            return usual
        if "---" in text or _NOT_UNICODE.search(text):
            return usual
        quoted = "'" + text.replace("'", "''") + "'"
        return usual if self.surroundings.unsafe_part(quoted) else quoted

    def flow(self, items: list[str]) -> str:
        """Return the items as a YAML list on one line."""
        return f"[{', '.join(map(self.scalar, items))}]"

    def require_harmless(self, changed: list[str], before: list[str], after: list[str]) -> None:
        """Raise unless the script stays the same program.

        `changed` has the YAML of each line that comes or goes. `before` and `after` are the
        file's lines.
        """
        if not self.is_script:
            return
        if not self.is_comment:
            raise self._refusal("its lines are not comments of a kind that sks can write")
        encodings = declared_encodings(before)
        if declared_encodings(after) != encodings:
            raise self._refusal("`coding:` in its first two lines would change its encoding")
        for line in changed:
            if part := self.surroundings.unsafe_part(line):
                shown = line.strip()[:80]
                raise self._refusal(f"{part[:20]!r} in {shown!r} could change what the script does")
            if not all(_survives(line, encoding) for encoding in encodings):
                raise self._refusal(f"the text does not fit its encoding, {encodings[0]}")

    def _refusal(self, cause: str) -> SksError:
        message = f"Can't write the header of {self.path}: {cause}."
        return SksError(f"{message} Use plainer text, or `sks edit`.", "write_failed")


# Says what may be written into a script's header without changing the program around it. Words are
# harmless everywhere. Punctuation is allowed by a list that depends on what encloses the header,
# and the shortest list applies wherever that is not certain.


class Surroundings(NamedTuple):
    """The punctuation that means nothing in one kind of comment or string."""

    free: str
    """The characters that may stand anywhere."""
    runs: str = ""
    """A pattern for each unbroken run of the other characters."""
    quotes: str | None = None
    """Where the surroundings are not known, the quotes that no earlier line leaves open."""

    def unsafe_part(self, text: str) -> str:
        """Return the first part of the text that is not allowed here, or the empty string."""
        for character in text:
            if not (character.isprintable() or _ALSO_TEXT.match(character)):
                return character
        if self.quotes is not None:
            text = text.translate(_STRAIGHT_QUOTES)
            if unpaired := _unpaired(text):
                return unpaired
            for quote in self.quotes:
                text = re.sub(f"(?<!{quote}){quote}(?!{quote})", " ", text)
        if others := _punctuation_without(self.free):
            for run in re.finditer(f"[{re.escape(others)}]+", text):
                if not re.fullmatch(self.runs, run[0]):
                    return run[0]
        return ""


def _punctuation_without(characters: str) -> str:
    return "".join(mark for mark in string.punctuation if mark not in characters)


# Spaces, joiners, and the bytes of a file that is not UTF-8.
_ALSO_TEXT = re.compile("[\t\xa0\u3000\u200c\u200d\udc80-\udcff]")
_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„", "''''\"\"\"")  # PowerShell takes them for the same

_LINE_COMMENT = Surroundings(string.punctuation)
_PREPROCESSED_LINE_COMMENT = Surroundings(_punctuation_without("\\<>?"), "[<>?]")
_BLOCK_COMMENT = Surroundings(_punctuation_without("\\<>?*/"), r"[<>?*/]|//|\*\*")
_UNKNOWN = Surroundings(".,:;_?", r"\[?\(?(?:\+\+?|#)?\)?\]?|[/*=!~-]|//")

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


def _surroundings_of(
    above: str, marker: str, path: str, known: Language | None = None
) -> Surroundings:
    """Return what encloses a header, going by its marker and the text up to its first key."""
    first_line, _, _ = above.partition("\n")
    language = known or languages.of_shebang(first_line) or languages.of_file(path)
    marker = marker.strip()
    if language and language.comment != "::":  # a batch file expands and splits its comments
        unfinished = _unfinished(above, language)
        if not unfinished and marker.startswith(language.comment):
            return _PREPROCESSED_LINE_COMMENT if language.preprocessed else _LINE_COMMENT
        if language.comment == "//" and unfinished.startswith("/*") and "*/" not in unfinished:
            return _BLOCK_COMMENT
        opening = unfinished[:3]
        is_docstring = opening in ('"""', "'''") and unfinished.count(opening) == 1
        if language is languages.LANGUAGES["python"] and is_docstring:
            quote = unfinished[0]
            return Surroundings(_punctuation_without("\\" + quote), quote)
    comments = [marker, language.comment if language else "#"]
    return _UNKNOWN._replace(quotes=_closed_quotes(above, comments))


def _is_comment(marker: str, closer: str) -> bool:
    """Tell whether a line between this marker and closer leaves nothing open and runs nothing."""
    marker = marker.strip()
    if marker in _CLOSERS:
        return closer == _CLOSERS[marker]
    is_string = marker.startswith(("'", '"')) and bool(closer)
    return bool(_LINE_MARKER.fullmatch(marker)) and not is_string


def needs_closer(marker: str) -> bool:
    """Tell whether the marker opens a comment that the end of the line does not close."""
    return marker.strip() in _CLOSERS


def declared_encodings(lines: list[str]) -> list[str]:
    """Return the encodings that the first two lines name, where Python and Ruby look for one."""
    return _ENCODING.findall("".join(lines[:2]))


def _survives(text: str, encoding: str) -> bool:
    """Tell whether the text, saved as UTF-8, keeps its ASCII when read in this encoding."""
    try:
        read = text.encode(errors="surrogateescape").decode(encoding)
    except LookupError:
        return text.isascii()
    except UnicodeError:
        return False
    return read.encode("ascii", "ignore") == text.encode("ascii", "ignore")


def _unfinished(above: str, language: Language) -> str:
    """Return what is left once the leading plain code, closed comments and strings are cut."""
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


def _closed_quotes(above: str, comments: list[str]) -> str:
    """Return the quotes that can't end a string which is open below this text."""
    markers = tuple(marker for marker in comments if marker)
    lines = [line for line in above.splitlines() if not line.lstrip().startswith(markers)]
    code = re.sub(rf"""\\.|"{{3}}|'{{3}}|{_ONE_LINE_STRING}""", "", "\n".join(lines))
    return "".join(quote for quote in "'\"" if quote not in code)


def _unpaired(text: str) -> str:
    """Return a bracket or double quote without a partner, as some surroundings count them."""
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
