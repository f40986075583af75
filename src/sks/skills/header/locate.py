"""Finds the `---` fenced header in a file, whatever comment style surrounds it."""

import re
import textwrap
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from sks.formats.exact_text import LINE
from sks.skills.skill import is_markdown, is_skill_md

OPENS_WITHIN = 50
_INDENT_WITHIN = 5
MAX_BYTES = 64 * 1024
_MAX_READINGS = 3
"""How many times the whole text may be read, by blocks that overlap, before the search ends."""
KEY = re.compile(r"""["']?([^\W\d][\w.-]{0,99})["']?[ \t]{0,99}[:：]""")

# A marker, three dashes, and whatever ends a comment. Lua's marker may touch the dashes.
_FENCE = re.compile(r"(?P<marker>|--|.{0,39}?[^-])---(?P<closer>\s*-->|\s*-}|[^\w-]{0,8})\s*")
_CLOSING_FENCE = re.compile(r"---(?:\s*-->|\s*-}|[^\w-]{0,8})\s*")
# Nearly every SKILL.md starts so. Matching it at once gives the same block, several times faster.
_USUAL = re.compile(r"---\n(name:.*(?:\n(?!---).*)*+)\n---\n")
_CODE_FENCE = re.compile(r"[^\w`~]{0,8}(`{3,}|~{3,})")
_HEADING = re.compile(r"#+ ")
_SYMBOLS = re.compile(r"\W*")
_OPENER = re.compile(r"""(?:<\?php|[rRuU](?=["']))?\W*""")
_STRAY_SPACE = re.compile(r"[ \t](?=(?:name|description):)")
_SKILL_KEYS = ("tags", "args", "tool_name", "command_template", "version")
_DOCUMENTS = (".yaml", ".yml", ".txt", ".rst")

_MAX_LINE = 200
_MAY_OPEN = re.compile(r"""["'`]|<<|\[\[""")
_CODE = re.compile(r"\s*(?!__doc__|(?i:rem|dnl)\s)[$@]?\w")
_HERE_DOCUMENT = re.compile(r"""<<<?[-~]?(?:\s?["']?([A-Z_]+)\b|["']?([a-z_]+)["']?\s*(?:$|>))""")
_BEFORE_VALUE = r"(?:[=(,\[+]|=>|: |\breturn\b|\becho\b|\bprintf\b)\s*"
_LONG_QUOTE = re.compile(_BEFORE_VALUE + r"""[\w.$]{0,20}("{3}|'{3}|`)""")
_SHORT_QUOTE = re.compile(_BEFORE_VALUE + r"""(?:r#*|[@$R])?(["']|\[\[)\(?(?:---)?\\?\s*$""")
_STARTS_WITH_QUOTE = re.compile(r"""\s*[\w.]{0,20}["'`]""")


class Block(NamedTuple):
    lines: list[str]
    """The YAML, without comment markers."""
    marker: str
    """What stands before the YAML on each line."""
    line: int
    """The number of the opening fence's line, from 1."""
    end: int
    """Where in the text the body starts."""
    closed: bool
    at_top: bool
    closer: str = ""
    """What stands after the opening fence, and may end each line: `*)` in `(* --- *)`."""

    def line_of(self, key: str) -> int:
        """Return the number of the key's line in the file, or else that of the opening fence."""
        for offset, line in enumerate(self.lines, 1):
            if key_of(line).lower() == key:
                return self.line + offset
        return self.line


class _Opening(NamedTuple):
    """A fence that may open a header. The fields mean what they do in a `Block`."""

    marker: str
    closer: str
    line: int
    at_top: bool
    end: int
    """Where in the text the line after the fence starts."""


def key_of(line: str) -> str:
    """Return the top-level key that a line of YAML starts, or else the empty string."""
    match = KEY.match(line)
    return match[1] if match else ""


def without_stray_space(line: str) -> str:
    """Return the line without the space that often gets before `name` or `description`."""
    return line[1:] if _STRAY_SPACE.match(line) else line


def find(text: str, path: str) -> Block | None:
    """Return the first block that is a skill's header, else the first that was meant as one."""
    usual = _USUAL.match(text) if is_skill_md(path) else None
    if usual and not any(odd in usual[0] for odd in ("\r", "\n\n#", "\n...")):
        lines = usual[1].split("\n")
        return Block(lines, marker="", line=1, end=usual.end(), closed=True, at_top=True)
    meant = None
    for block in _blocks(text, path.lower()):
        keys = {key_of(without_stray_space(line)) for line in block.lines}
        core = {key.lower() for key in keys} & {"name", "description"}
        if is_skill_md(path):
            looks_like_yaml = any(keys) or "{" in "".join(block.lines[:1])
            if core or (block.at_top and looks_like_yaml):
                return _without_body(block, text)
        elif block.closed and len(core) == 2:
            return block
        elif meant is None and _is_meant(block, keys, path):
            meant = block
    return meant


def _is_meant(block: Block, keys: set[str], path: str) -> bool:
    """Tell a script's broken header from front matter, YAML documents and comment banners."""
    in_comment = block.marker.strip() or not block.at_top
    if not in_comment or is_markdown(path) or path.lower().endswith(_DOCUMENTS) or "title" in keys:
        return False
    core = keys & {"name", "description"}
    if not block.closed:
        return len(core) == 2 or (bool(core) and block.end > MAX_BYTES)
    has_only_core_keys = keys - {""} == core
    has_skill_keys = not keys.isdisjoint(_SKILL_KEYS)
    return bool(core) and (has_only_core_keys or has_skill_keys)


def _without_body(block: Block, text: str) -> Block:
    """Cut the block short at the body's title, if it has run on into the body.

    Where a header was left open, the first `---` is a rule somewhere in the Markdown below.
    """
    lines = block.lines
    starts = _paragraph_starts(lines)
    title = next((number for number in starts if _HEADING.match(lines[number])), len(lines))
    below_title = [lines[number] for number in starts if number > title]
    has_prose = any(line[0] not in "#- \t" and not key_of(line) for line in below_title)
    if block.marker or not has_prose:
        return block
    last_line = next(islice(LINE.finditer(text), block.line + title - 1, None))
    return block._replace(lines=lines[:title], end=last_line.end(), closed=False)


def _paragraph_starts(lines: list[str]) -> list[int]:
    """Return the numbers of the lines that have text and follow a blank line."""
    numbered = enumerate(pairwise(lines), 1)
    return [number for number, (previous, line) in numbered if line and not previous.strip()]


def _blocks(text: str, path: str) -> Iterator[Block]:
    """Yield the block that each opening starts, for as long as reading them stays cheap."""
    left_to_read = _MAX_READINGS * max(len(text), 4096)
    for opening in _openings(text, path):
        block, reached = _read_block(text, opening)
        yield block
        left_to_read -= reached - opening.end
        if left_to_read < 0:
            return


def _openings(text: str, path: str) -> Iterator[_Opening]:
    """Yield each fence near the top, except those of examples: quoted, fenced, or in a string."""
    markdown = is_markdown(path)
    is_prose = markdown or path.endswith((".rst", ".txt"))
    may_quote = is_prose and not text[:200].lstrip().startswith("<!--")
    is_data = path.endswith((".yaml", ".yml"))  # there a bare `---` parts documents
    code_fence = ""
    string_end = ""
    previous = ""
    at_top = True
    for number, match in enumerate(islice(LINE.finditer(text), OPENS_WITHIN), 1):
        line = match[1]
        quoted = may_quote and not at_top and line.startswith(("  ", "\t", ">"))
        if string_end:
            if _closes_string(line, string_end):
                string_end = ""
        elif (code := _CODE_FENCE.match(line)) and (markdown or code[1].startswith("`")):
            code_fence = _code_fence_after(code, code_fence)
        elif not is_prose and (opened := _string_opened_by(line, previous)):
            string_end = opened
        elif "---" in line and not (code_fence or quoted) and (fence := _FENCE.fullmatch(line)):
            closer = fence["closer"].strip()
            if fence["marker"].strip() or not is_data:
                yield _Opening(fence["marker"], closer, number, at_top, match.end())
        previous = line
        at_top = at_top and not line.strip()


def _code_fence_after(code: re.Match[str], open_fence: str) -> str:
    """Return the code fence that is open after a line which starts with one, if any is."""
    fence = code[1]
    if open_fence:
        return "" if fence.startswith(open_fence) else open_fence
    closes_on_its_line = fence in code.string[code.end() :]
    return "" if closes_on_its_line else fence


def _read_block(text: str, opening: _Opening) -> tuple[Block, int]:
    """Return the block that starts here, and how far the text was read to find its end."""
    marker = _marker_of_lines(text, opening.end, opening.marker)
    symbol = marker.strip().lower()
    gap = len(marker) - len(marker.rstrip())
    lines: list[str] = []
    ends: list[int] = []
    indent = ""
    reached = opening.end
    for match in LINE.finditer(text, opening.end):
        line, reached = match[1], match.end()
        if symbol and line.strip():
            if not line.lstrip().lower().startswith(symbol):
                if _CLOSING_FENCE.fullmatch(line.strip()):
                    return _block(opening, marker, lines, reached, closed=True), reached
                break
            line = line.lstrip()[len(symbol) :]
            if opening.closer:
                line = line.rstrip().removesuffix(opening.closer).rstrip()
        line = line[:gap].lstrip() + line[gap:]
        # An indented `---` is part of a value, unless the whole header is indented so.
        is_fence = "---" in line and _CLOSING_FENCE.fullmatch(line.removeprefix(indent))
        if is_fence or (not symbol and opening.at_top and line.rstrip() == "..."):
            return _block(opening, marker, lines, reached, closed=True), reached
        lines.append(line)
        ends.append(reached)
        if len(lines) <= _INDENT_WITHIN:
            indent = _indent(lines)
    length = _length_if_unclosed(lines)
    end = ends[length - 1] if lines else opening.end
    return _block(opening, marker, lines[:length], end, closed=False), reached


def _length_if_unclosed(lines: list[str]) -> int:
    """Return how many lines a header has that is never closed: up to a blank line or a heading."""
    for number, line in enumerate(lines):
        if number > 0 and line.strip()[:1] in ("", "#"):
            return number
    return len(lines)


def _marker_of_lines(text: str, start: int, marker: str) -> str:
    """Return the marker of the lines below a fence, given the marker of the fence itself.

    A comment may open on the fence's line (`/* ---`) and go on with another marker or none.
    """
    lines = (match[1] for match in LINE.finditer(text, start))
    first = next(filter(str.strip, lines), "")
    symbol = marker.strip().lower()
    if first.lstrip().lower().startswith(symbol) or not _OPENER.fullmatch(marker):
        return marker
    symbols = _SYMBOLS.match(first)
    return symbols[0] if symbols else ""


def _indent(lines: list[str]) -> str:
    """Return the white space before the first line that has text."""
    first = next((line for line in lines[:_INDENT_WITHIN] if line.strip()), "")
    return first[: len(first) - len(first.lstrip())]


def _block(opening: _Opening, marker: str, lines: list[str], end: int, closed: bool) -> Block:
    """Make a block. An indent that all its lines share counts as part of the marker."""
    if indent := _indent(lines):
        dedented = textwrap.dedent("\n".join(lines)).split("\n")
        if not _indent(dedented):
            lines = dedented
            marker += indent
    return Block(lines, marker, opening.line, end, closed, opening.at_top, opening.closer)


# Tells where a script opens a string that spans lines, since a header in one is only data. A string
# that stands alone, as a docstring does, is a comment and may hold a header.


def _string_opened_by(line: str, previous: str) -> str:
    """Return what ends the string that this line leaves open, or else the empty string."""
    line = line[:_MAX_LINE]
    if not _MAY_OPEN.search(line):
        return ""
    if previous.rstrip().endswith(("=", "(", "[", ",")) and _STARTS_WITH_QUOTE.match(line):
        is_comment = not _CODE.match(previous) and not _STARTS_WITH_QUOTE.match(previous)
        line = line if is_comment else f"value = {line}"
    if not _CODE.match(line):
        return ""
    code = re.split(r"\s(?:#|//)\s", line, maxsplit=1)[0]
    if here_document := _HERE_DOCUMENT.search(code):
        return here_document[1] or here_document[2]
    opening = _LONG_QUOTE.search(code) or _SHORT_QUOTE.search(code)
    if opening is None or _without_escapes(line).count(opening[1]) % 2 == 0:
        return ""
    return "]]" if opening[1] == "[[" else opening[1]


def _closes_string(line: str, string_end: str) -> bool:
    """Tell whether the string is over after this line, and no other like it has begun."""
    if string_end[0] in "\"'`":
        return _without_escapes(line).count(string_end) % 2 == 1
    return string_end in line


def _without_escapes(line: str) -> str:
    return re.sub(r"\\.", "", line)
