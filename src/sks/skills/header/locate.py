"""Finds the header between `---` lines (fences) in a file, in any comment style."""

import re
import textwrap
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from sks.formats.exact_text import LINE
from sks.skills.header.multiline_strings import closes_string, find_unclosed_string_delimiter
from sks.skills.skill import is_markdown, is_skill_md

MAX_OPENING_LINE = 50
_INDENT_SAMPLE_LINES = 5
MAX_BYTES = 64 * 1024
_MAX_PASSES = 3
"""Overlapping candidates may scan the text this many times, which keeps the search linear."""
KEY = re.compile(r"""["']?([^\W\d][\w.-]{0,99})["']?[ \t]{0,99}[:：]""")

# A marker, three dashes, and whatever ends a comment. Lua's marker may touch the dashes.
_FENCE = re.compile(r"(?P<marker>|--|.{0,39}?[^-])---(?P<closer>\s*-->|\s*-}|[^\w-]{0,8})\s*")
_CLOSING_FENCE = re.compile(r"---(?:\s*-->|\s*-}|[^\w-]{0,8})\s*")
# A shortcut for nearly every SKILL.md. It gives the same block several times faster.
_COMMON_HEADER = re.compile(r"---\n(name:.*(?:\n(?!---).*)*+)\n---\n")
_CODE_FENCE = re.compile(r"[^\w`~]{0,8}(`{3,}|~{3,})")
_HEADING = re.compile(r"#+ ")
_SYMBOLS = re.compile(r"\W*")
_OPENER = re.compile(r"""(?:<\?php|[rRuU](?=["']))?\W*""")
_STRAY_SPACE = re.compile(r"[ \t](?=(?:name|description):)")
_SKILL_KEYS = ("tags", "args", "tool_name", "command_template", "version")
_DOCUMENT_EXTENSIONS = (".yaml", ".yml", ".txt", ".rst")


class HeaderBlock(NamedTuple):
    lines: list[str]
    """The YAML, without comment markers."""
    marker: str
    """The comment prefix of each line, such as "# "."""
    line: int
    """The line number of the opening fence, from 1."""
    end: int
    """The offset at which the body starts."""
    closed: bool
    at_top: bool
    closer: str = ""
    """The comment suffix after the opening fence, such as `*)` in `(* --- *)`."""

    def get_line_number(self, key: str) -> int:
        """Return the key's line number in the file, or else that of the opening fence."""
        for offset, line in enumerate(self.lines, 1):
            if parse_top_level_key(line).lower() == key:
                return self.line + offset
        return self.line


class _Opening(NamedTuple):
    """A fence that may open a header. The fields are those of `HeaderBlock`."""

    marker: str
    closer: str
    line: int
    at_top: bool
    end: int
    """The offset of the line after the fence."""


def parse_top_level_key(line: str) -> str:
    """Return the key that a line of YAML starts with, or ""."""
    match = KEY.match(line)
    return match[1] if match else ""


def strip_stray_space(line: str) -> str:
    """Remove an accidental single space before `name:` or `description:`."""
    return line[1:] if _STRAY_SPACE.match(line) else line


def find_header_block(text: str, path: str) -> HeaderBlock | None:
    """Return the first valid skill header, or else the first block that looks like an attempt."""
    usual = _COMMON_HEADER.match(text) if is_skill_md(path) else None
    if usual and not any(odd in usual[0] for odd in ("\r", "\n\n#", "\n...")):
        lines = usual[1].split("\n")
        return HeaderBlock(lines, marker="", line=1, end=usual.end(), closed=True, at_top=True)
    attempted = None
    for block in _find_candidate_blocks(text, path.lower()):
        keys = {parse_top_level_key(strip_stray_space(line)) for line in block.lines}
        core = {key.lower() for key in keys} & {"name", "description"}
        if is_skill_md(path):
            looks_like_yaml = any(keys) or "{" in "".join(block.lines[:1])
            if core or (block.at_top and looks_like_yaml):
                return _end_unclosed_block_at_title(block, text)
        elif block.closed and len(core) == 2:
            return block
        elif attempted is None and _looks_like_broken_header(block, keys, path):
            attempted = block
    return attempted


def _looks_like_broken_header(block: HeaderBlock, keys: set[str], path: str) -> bool:
    """Distinguish a script's broken header from other front matter, YAML and comment banners."""
    in_comment = block.marker.strip() or not block.at_top
    if (
        not in_comment
        or is_markdown(path)
        or path.lower().endswith(_DOCUMENT_EXTENSIONS)
        or "title" in keys
    ):
        return False
    core = keys & {"name", "description"}
    if not block.closed:
        return len(core) == 2 or (bool(core) and block.end > MAX_BYTES)
    has_only_core_keys = keys - {""} == core
    has_skill_keys = not keys.isdisjoint(_SKILL_KEYS)
    return bool(core) and (has_only_core_keys or has_skill_keys)


def _end_unclosed_block_at_title(block: HeaderBlock, text: str) -> HeaderBlock:
    """End an unclosed block at the body's title.

    If the closing fence is missing, the next `---` is a horizontal rule in the Markdown below.
    """
    lines = block.lines
    starts = _find_paragraph_starts(lines)
    title = next((number for number in starts if _HEADING.match(lines[number])), len(lines))
    below_title = [lines[number] for number in starts if number > title]
    has_prose = any(
        line[0] not in "#- \t" and not parse_top_level_key(line) for line in below_title
    )
    if block.marker or not has_prose:
        return block
    last_line = next(islice(LINE.finditer(text), block.line + title - 1, None))
    return block._replace(lines=lines[:title], end=last_line.end(), closed=False)


def _find_paragraph_starts(lines: list[str]) -> list[int]:
    """Return the indexes of the non-blank lines that follow a blank line."""
    numbered = enumerate(pairwise(lines), 1)
    return [number for number, (previous, line) in numbered if line and not previous.strip()]


def _find_candidate_blocks(text: str, path: str) -> Iterator[HeaderBlock]:
    left_to_read = _MAX_PASSES * max(len(text), 4096)
    for opening in _find_opening_fences(text, path):
        block, reached = _read_block(text, opening)
        yield block
        left_to_read -= reached - opening.end
        if left_to_read < 0:
            return


def _find_opening_fences(text: str, path: str) -> Iterator[_Opening]:
    """Yield each fence near the top, except those in quotes, code blocks and strings."""
    markdown = is_markdown(path)
    is_prose = markdown or path.endswith((".rst", ".txt"))
    may_quote = is_prose and not text[:200].lstrip().startswith("<!--")
    is_data = path.endswith((".yaml", ".yml"))  # in YAML, a bare `---` separates documents
    code_fence = ""
    string_end = ""
    previous = ""
    at_top = True
    for number, match in enumerate(islice(LINE.finditer(text), MAX_OPENING_LINE), 1):
        line = match[1]
        quoted = may_quote and not at_top and line.startswith(("  ", "\t", ">"))
        if string_end:
            if closes_string(line, string_end):
                string_end = ""
        elif (code := _CODE_FENCE.match(line)) and (markdown or code[1].startswith("`")):
            code_fence = _track_open_code_fence(code, code_fence)
        elif not is_prose and (opened := find_unclosed_string_delimiter(line, previous)):
            string_end = opened
        elif "---" in line and not (code_fence or quoted) and (fence := _FENCE.fullmatch(line)):
            closer = fence["closer"].strip()
            if fence["marker"].strip() or not is_data:
                yield _Opening(fence["marker"], closer, number, at_top, match.end())
        previous = line
        at_top = at_top and not line.strip()


def _track_open_code_fence(code: re.Match[str], open_fence: str) -> str:
    """Return the code fence that is still open after a line that starts with one, or ""."""
    fence = code[1]
    if open_fence:
        return "" if fence.startswith(open_fence) else open_fence
    closes_on_its_line = fence in code.string[code.end() :]
    return "" if closes_on_its_line else fence


def _read_block(text: str, opening: _Opening) -> tuple[HeaderBlock, int]:
    """Return the block that starts at a fence, and the offset up to which the text was read."""
    marker = _detect_line_marker(text, opening.end, opening.marker)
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
                    return _make_block(opening, marker, lines, reached, closed=True), reached
                break
            line = line.lstrip()[len(symbol) :]
            if opening.closer:
                line = line.rstrip().removesuffix(opening.closer).rstrip()
        line = line[:gap].lstrip() + line[gap:]
        # An indented `---` is part of a value, unless the whole header has that indent.
        is_fence = "---" in line and _CLOSING_FENCE.fullmatch(line.removeprefix(indent))
        if is_fence or (not symbol and opening.at_top and line.rstrip() == "..."):
            return _make_block(opening, marker, lines, reached, closed=True), reached
        lines.append(line)
        ends.append(reached)
        if len(lines) <= _INDENT_SAMPLE_LINES:
            indent = _get_first_indent(lines)
    length = _guess_unclosed_header_length(lines)
    end = ends[length - 1] if lines else opening.end
    return _make_block(opening, marker, lines[:length], end, closed=False), reached


def _guess_unclosed_header_length(lines: list[str]) -> int:
    """An unclosed header ends at the first blank line or heading."""
    for number, line in enumerate(lines):
        if number > 0 and line.strip()[:1] in ("", "#"):
            return number
    return len(lines)


def _detect_line_marker(text: str, start: int, marker: str) -> str:
    """Return the comment prefix of the lines below a fence.

    It can differ from the fence's own: `/* ---` may be followed by lines that start with ` * `.
    """
    lines = (match[1] for match in LINE.finditer(text, start))
    first = next(filter(str.strip, lines), "")
    symbol = marker.strip().lower()
    if first.lstrip().lower().startswith(symbol) or not _OPENER.fullmatch(marker):
        return marker
    symbols = _SYMBOLS.match(first)
    return symbols[0] if symbols else ""


def _get_first_indent(lines: list[str]) -> str:
    first = next((line for line in lines[:_INDENT_SAMPLE_LINES] if line.strip()), "")
    return first[: len(first) - len(first.lstrip())]


def _make_block(
    opening: _Opening, marker: str, lines: list[str], end: int, closed: bool
) -> HeaderBlock:
    """An indent that all lines share becomes part of the marker."""
    if indent := _get_first_indent(lines):
        dedented = textwrap.dedent("\n".join(lines)).split("\n")
        if not _get_first_indent(dedented):
            lines = dedented
            marker += indent
    return HeaderBlock(lines, marker, opening.line, end, closed, opening.at_top, opening.closer)
