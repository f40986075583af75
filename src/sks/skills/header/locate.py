"""Finds the `---` fenced header in a file, whatever comment style surrounds it."""

import re
import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sks.formats.exact_text import LINE
from sks.skills.skill import is_markdown, is_skill_md

OPENS_WITHIN = 50
_INDENT_WITHIN = 5
MAX_BYTES = 64 * 1024
_MAX_READINGS = 3
"""How often over the blocks that overlap may read a text."""
KEY = re.compile(r"""["']?([^\W\d][\w.-]{0,99})["']?[ \t]{0,99}[:：]""")

# A marker, three dashes, and whatever ends a comment. Lua's marker may touch the dashes.
_FENCE = re.compile(r"(|--|.{0,39}?[^-])---(\s*-->|\s*-}|[^\w-]{0,8})\s*")
_CLOSING_FENCE = re.compile(r"---(?:\s*-->|\s*-}|[^\w-]{0,8})\s*")
# Nearly every SKILL.md starts so. Matching it at once gives the same block, several times faster.
_USUAL = re.compile(r"---\n(name:.*(?:\n(?!---).*)*+)\n---\n")
_CODE_FENCE = re.compile(r"[^\w`~]{0,8}(`{3,}|~{3,})")
_SYMBOLS = re.compile(r"\W*")
_OPENER = re.compile(r"""(?:<\?php|[rRuU](?=["']))?\W*""")
_OPENS_STRING = re.compile(
    r"""\s*(?!__doc__)\w[^#]*?(?:<<-?\s?["']?([A-Z_]+)\b|[=(,]\s*[a-z]{0,2}("{3}|'{3}|`)\\?\s*$)"""
)
_SLIPPED = re.compile(r"[ \t](?=(?:name|description):)")
_SKILL_KEYS = ("tags", "args", "tool_name", "command_template", "version")
_DOCUMENTS = (".yaml", ".yml", ".txt", ".rst")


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
        found = (at for at, line in enumerate(self.lines, 1) if key_of(line).lower() == key)
        return self.line + next(found, 0)


def key_of(line: str) -> str:
    """The top-level key that a line of YAML starts, if any."""
    match = KEY.match(line)
    return match[1] if match else ""


def unslipped(line: str) -> str:
    """The line without the stray space that often gets before `name` or `description`."""
    return line[1:] if _SLIPPED.match(line) else line


def find(text: str, path: str) -> Block | None:
    """The first block that is a skill's header, else the first that was meant to be one."""
    usual = _USUAL.match(text) if is_skill_md(path) else None
    if usual and not any(odd in usual[0] for odd in ("\r", "\n\n#", "\n...")):
        return Block(usual[1].split("\n"), "", 1, usual.end(), True, True)
    meant = None
    for block in _blocks(text, path.lower()):
        keys = {key_of(unslipped(line)) for line in block.lines}
        core = {key.lower() for key in keys} & {"name", "description"}
        if is_skill_md(path):
            if core or (block.at_top and (any(keys) or "{" in "".join(block.lines[:1]))):
                return _without_body(block, text)
        elif block.closed and len(core) == 2:
            return block
        elif meant is None and _is_meant(block, keys, path):
            meant = block
    return meant


def _is_meant(block: Block, keys: set[str], path: str) -> bool:
    """Tells a script's broken header from front matter, YAML documents and comment banners."""
    in_comment = block.marker.strip() or not block.at_top
    if not in_comment or is_markdown(path) or path.lower().endswith(_DOCUMENTS) or "title" in keys:
        return False
    core = keys & {"name", "description"}
    if not block.closed:
        return len(core) == 2 or (bool(core) and block.end > MAX_BYTES)
    return bool(core) and (keys - {""} == core or not keys.isdisjoint(_SKILL_KEYS))


def _without_body(block: Block, text: str) -> Block:
    """Where a header was left open, the first `---` is a rule somewhere in the Markdown below."""
    lines = block.lines
    starts = [at for at in range(1, len(lines)) if not lines[at - 1].strip() and lines[at]]
    title = next((at for at in starts if re.match(r"#+ ", lines[at])), len(lines))
    is_prose = any(
        at > title and lines[at][0] not in "#- \t" and not key_of(lines[at]) for at in starts
    )
    if block.marker or not is_prose:
        return block
    end = next(islice(LINE.finditer(text), block.line + title - 1, None)).end()
    return block._replace(lines=lines[:title], end=end, closed=False)


def _blocks(text: str, path: str) -> Iterator[Block]:
    """Every block that opens near the top, except examples: quoted, fenced, or in a string."""
    markdown = is_markdown(path)
    is_prose = markdown or path.endswith((".rst", ".txt"))
    may_quote = is_prose and not text[:200].lstrip().startswith("<!--")
    is_data = path.endswith((".yaml", ".yml"))  # there a bare `---` parts documents
    code_fence = string_end = ""
    at_top = True
    left_to_read = _MAX_READINGS * max(len(text), 4096)
    for number, match in enumerate(islice(LINE.finditer(text), OPENS_WITHIN), 1):
        line = match[1]
        quoted = may_quote and not at_top and line.startswith(("  ", "\t", ">"))
        if string_end:
            string_end = "" if string_end in line else string_end
        elif (code := _CODE_FENCE.match(line)) and (markdown or code[1][0] == "`"):
            if not code_fence and code[1] not in line[code.end() :]:
                code_fence = code[1]
            elif code[1].startswith(code_fence):
                code_fence = ""
        elif "---" in line and not (code_fence or quoted) and (fence := _FENCE.fullmatch(line)):
            if fence[1].strip() or not is_data:
                closer = fence[2].strip()
                block, reached = _read_block(text, match.end(), fence[1], closer, number, at_top)
                yield block._replace(closer=closer)
                left_to_read -= reached - match.end()
                if left_to_read < 0:
                    return
        elif not is_prose and (string := _OPENS_STRING.match(line[:200])):
            string_end = string[1] or string[2]
        at_top = at_top and not line.strip()


def _read_block(
    text: str, start: int, marker: str, closer: str, number: int, at_top: bool
) -> tuple[Block, int]:
    """The block that starts here, and how far the text was read to find its end."""
    marker = _marker_of_lines(text, start, marker)
    symbol = marker.strip().lower()
    gap = len(marker) - len(marker.rstrip())
    lines: list[str] = []
    ends: list[int] = []
    indent = ""
    reached = start
    for match in LINE.finditer(text, start):
        line, reached = match[1], match.end()
        if symbol and line.strip():
            if not line.lstrip().lower().startswith(symbol):
                if _CLOSING_FENCE.fullmatch(line.strip()):
                    return _block(lines, marker, number, reached, True, at_top), reached
                break
            line = line.lstrip()[len(symbol) :]
            line = line.rstrip().removesuffix(closer).rstrip() if closer else line
        line = line[:gap].lstrip() + line[gap:]
        # An indented `---` is part of a value, unless the whole header is indented so.
        is_fence = "---" in line and _CLOSING_FENCE.fullmatch(line.removeprefix(indent))
        if is_fence or (at_top and not symbol and line.rstrip() == "..."):
            return _block(lines, marker, number, reached, True, at_top), reached
        lines.append(line)
        ends.append(reached)
        if len(lines) <= _INDENT_WITHIN:
            indent = _indent(lines)
    # Never closed: it reaches as far as the first blank line or heading.
    stop = next((at for at, it in enumerate(lines) if at and it.strip()[:1] in ("", "#")), None)
    end = ends[:stop][-1] if ends else start
    return _block(lines[:stop], marker, number, end, False, at_top), reached


def _marker_of_lines(text: str, start: int, marker: str) -> str:
    """A comment may open on the fence's line (`/* ---`) and go on with another marker or none."""
    first = next((it[1] for it in LINE.finditer(text, start) if it[1].strip()), "")
    symbol = marker.strip().lower()
    if first.lstrip().lower().startswith(symbol) or not _OPENER.fullmatch(marker):
        return marker
    return first[: len(_SYMBOLS.findall(first)[0])]


def _indent(lines: list[str]) -> str:
    first = next((line for line in lines[:_INDENT_WITHIN] if line.strip()), "")
    return first[: len(first) - len(first.lstrip())]


def _block(
    lines: list[str], marker: str, number: int, end: int, closed: bool, at_top: bool
) -> Block:
    if indent := _indent(lines):
        dedented = textwrap.dedent("\n".join(lines)).split("\n")
        if not _indent(dedented):
            lines, marker = dedented, marker + indent
    return Block(lines, marker, number, end, closed, at_top)
