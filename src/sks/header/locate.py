"""Finds the `---` fenced header in a file, whatever comment style surrounds it."""

import re
import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sks.skill import is_skill_md

OPENS_WITHIN = 50
LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
KEY = re.compile(r"""["']?([^\W\d][\w.-]{0,99})["']?[ \t]{0,99}[:：]""")

# A marker, three dashes, and whatever ends a comment. Lua's marker may touch the dashes.
_FENCE = re.compile(r"(|--|.{0,39}?[^-])---(\s*-->|\s*-}|[^\w-]{0,8})\s*")
_CLOSING_FENCE = re.compile(r"---(?:\s*-->|\s*-}|[^\w-]{0,8})\s*")
# Nearly every SKILL.md starts so. Matching it at once gives the same block, several times faster.
_USUAL = re.compile(r"---\n(name:.*(?:\n(?!---).*)*+)\n---\n")
_CODE_FENCE = re.compile(r"[^\w`~]{0,8}(`{3,}|~{3,})")
_SYMBOLS = re.compile(r"\W*")
_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
_DOCUMENTS = (*_MARKDOWN, ".yaml", ".yml", ".txt", ".rst")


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

    def line_of(self, key: str) -> int:
        found = (at for at, line in enumerate(self.lines, 1) if key_of(line).lower() == key)
        return self.line + next(found, 0)


def key_of(line: str) -> str:
    """The top-level key that a line of YAML starts, if any."""
    match = KEY.match(line)
    return match[1] if match else ""


def find(text: str, path: str) -> Block | None:
    """The first block that is a skill's header, else the first that was meant to be one."""
    usual = _USUAL.match(text) if is_skill_md(path) else None
    if usual and "\r" not in usual[0]:
        return Block(usual[1].split("\n"), "", 1, usual.end(), True, True)
    meant = None
    for block in _blocks(text, path.lower().endswith(_MARKDOWN)):
        keys = {key_of(line) for line in block.lines}
        core = {key.lower() for key in keys} & {"name", "description"}
        if is_skill_md(path):
            if core or (block.at_top and (any(keys) or "{" in "".join(block.lines[:1]))):
                return block
        elif block.closed and len(core) == 2:
            return block
        elif meant is None and _is_meant(block, keys, path):
            meant = block
    return meant


def _is_meant(block: Block, keys: set[str], path: str) -> bool:
    """Tells a script's broken header from front matter, YAML documents and comment banners."""
    in_comment = block.marker.strip() or not block.at_top
    if not in_comment or path.lower().endswith(_DOCUMENTS) or "title" in keys:
        return False
    return len(keys & {"name", "description"}) >= (1 if block.closed else 2)


def _blocks(text: str, markdown: bool) -> Iterator[Block]:
    """Every block that opens near the top, except examples that are quoted or fenced as code."""
    code_fence = ""
    at_top = True
    for number, match in enumerate(islice(LINE.finditer(text), OPENS_WITHIN), 1):
        line = match[1]
        quoted = markdown and not at_top and line.startswith(("    ", "\t", ">"))
        if (code := _CODE_FENCE.match(line)) and (markdown or code[1][0] == "`"):
            if not code_fence and code[1] not in line[code.end() :]:
                code_fence = code[1]
            elif code[1].startswith(code_fence):
                code_fence = ""
        elif "---" in line and not (code_fence or quoted) and (fence := _FENCE.fullmatch(line)):
            yield _read_block(text, match.end(), fence[1], fence[2].strip(), number, at_top)
        at_top = at_top and not line.strip()


def _read_block(
    text: str, start: int, marker: str, closer: str, number: int, at_top: bool
) -> Block:
    """`closer` ends the fence's comment, where each line is one: `(* --- *)`."""
    marker = _marker_of_lines(text, start, marker)
    symbol = marker.strip().lower()
    gap = len(marker) - len(marker.rstrip())
    lines: list[str] = []
    ends: list[int] = []
    for match in LINE.finditer(text, start):
        line = match[1]
        if symbol and line.strip():
            if not line.lstrip().lower().startswith(symbol):
                if _CLOSING_FENCE.fullmatch(line.strip()):
                    return _block(lines, marker, number, match.end(), True, at_top)
                break
            line = line.lstrip()[len(symbol) :]
            line = line.rstrip().removesuffix(closer).rstrip() if closer else line
        line = line[:gap].lstrip() + line[gap:]
        # An indented `---` is part of a value, unless the whole header is indented so.
        if "---" in line and _CLOSING_FENCE.fullmatch(line.removeprefix(_indent(lines))):
            return _block(lines, marker, number, match.end(), True, at_top)
        lines.append(line)
        ends.append(match.end())
    # Never closed: it reaches as far as the first blank line or heading.
    stop = next((at for at, it in enumerate(lines) if at and it.strip()[:1] in ("", "#")), None)
    end = ends[:stop][-1] if ends else start
    return _block(lines[:stop], marker, number, end, False, at_top)


def _marker_of_lines(text: str, start: int, marker: str) -> str:
    """A comment may open on the fence's line (`/* ---`) and go on with another marker or none."""
    first = next((it[1] for it in LINE.finditer(text, start) if it[1].strip()), "")
    symbol = marker.strip().lower()
    if first.lstrip().lower().startswith(symbol) or not _SYMBOLS.fullmatch(marker):
        return marker
    return first[: len(_SYMBOLS.findall(first)[0])]


def _indent(lines: list[str]) -> str:
    first = next((line for line in lines[:5] if line.strip()), "")
    return first[: len(first) - len(first.lstrip())]


def _block(
    lines: list[str], marker: str, number: int, end: int, closed: bool, at_top: bool
) -> Block:
    if indent := _indent(lines):
        dedented = textwrap.dedent("\n".join(lines)).split("\n")
        if not _indent(dedented):
            lines, marker = dedented, marker + indent
    return Block(lines, marker, number, end, closed, at_top)
