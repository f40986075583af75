"""Extracts a script's description from its docstring, first comments or argument parser."""

import ast
import os
import re
import textwrap
import warnings
from collections.abc import Iterator
from itertools import chain, takewhile

from sks.formats import inline_metadata
from sks.skills.languages import LANGUAGES, Language

MAX_LENGTH = 300
_READ_CHARACTERS = 16_000

_BLOCKS = {
    "python": r"""[rRuU]?(?P<quote>"{3}|'{3}|"|')(?P<text>(?:\\.|[^\\])*?)(?P=quote)""",
    "powershell": r"<#(?P<text>.*?)#>",
    "lua": r"--\[(?P<level>=*)\[(?P<text>.*?)\](?P=level)\]",
    "ruby": r"=begin(?P<text>.*?)\n=end",
    "perl": r"=(?:pod|head1)(?P<text>.*?)\n=cut",
}
_C_BLOCK = r"/\*(?P<text>.*?)\*/"
# Code that often comes before the comment that describes a script.
_OPENING_CODE = re.compile(
    r"""(?:\#!|<\?php|@echo\ off|set\ [-+]|setlocal|["']use\ strict|use\ (?:strict|warnings)).*""",
    re.IGNORECASE | re.VERBOSE,
)
_LICENCE = re.compile(
    r"copyright\b.{0,20}(?:\d{4}|\(c\)|©)|^copyright|©|^\(c\)|spdx-|all rights reserved"
    r"|\blicen[sc]ed? (?:under|to)|^licen[sc]e\b|\b(?:mit|bsd|apache|gpl|public) licen[sc]e\b"
    r"|\bthe (?-i:L)icen[sc]e\b"
    r"|permission (?:is hereby|to use)|free software|warrant(?:y|ies)|redistribution|/licenses/"
    r"|public domain|this (?:source code|file) is (?:part of|subject)|use of this source"
    r"|(?:released|distributed) under|licen[sc]e file|copyright (?:notice|holder)"
    r"|neither the name|endorse or promote|distributed in the hope|subject to the terms"
    r"|should have received a copy|provided .as is",
    re.IGNORECASE,
)
_NOT_PROSE = re.compile(
    r"-\*-|coding[:=]\s*[\w.-]+$|\b(?:vim?|ex):"
    r"|^!|^@|^<reference|^[.]\w+$|^\w+_\w+: |^(?-i:SBATCH|PBS|TODO)\b"
    r"|^(?:shellcheck|eslint|jshint|jslint|prettier-|biome-|deno-|tslint|istanbul|noqa|nolint)"
    r"|^(?:pylint|flake8|ruff|mypy|pyright|type|fmt|isort|yapf|pragma|rubocop|typed|phpcs"
    r"|luacheck|standard|cspell|mode|fixme) ?:|^\+build|^requires -|^no critic|^(?-i:globals? )"
    r"|^(?:authors?|maintainer|date|created|updated|modified|version|e-?mail|file(?:name)?|name"
    r"|script|usage|examples?|args|arguments|options|requires) ?:"
    r"|^(?:created|written|contributed|modified|adapted) (?:by|on|from)\b"
    r"|^go:\w|^\$Id\b|^<[\w/-]+>$|do not edit",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"""(?: [\w.$]+\ ?[-+:]?=\ ?\S | [\w.]+\(.*[(),;]$ )             # an assignment or a call
    | (?: import\ [\w.]+(?:(?:,|\ as)\ [\w.]+)*$ | from\ [\w.]+\ import\  )
    | (?: def|class|function|const|let|var|export|local )\ \$?\w+\ ?[(=:{]
    | [a-z./~$][\w./~$-]*\ (?: --?[A-Za-z] | ["']?[$/~] | ["'].*["']$ )   # a shell's command
    | [a-z].*(?: \ \|\ | \ &&\  | \ >>?\ ?[/$] | ;\ (?:then|do)$ | \);$ | \{$ )
    | (?: apt(?:-get)?|brew|pip3?|np[mx]|yarn|docker|git|sudo|python3?|node )(?:\ [\w.-]+){1,3}$
    | (?: sleep|exit )\ \d+$ | import\ \w+;
    | (?: fi|done|esac|else:?|pass )$""",
    re.VERBOSE,
)
_LABEL = re.compile(
    r"(?:description|purpose|summary) ?:\s*|@(?:file(?:overview)?|description|brief)\s+",
    re.IGNORECASE,
)
_TITLES = ("NAME", "SYNOPSIS", "DESCRIPTION")


def extract_description(text: str, path: str, language: Language) -> str:
    """Return the first paragraph that describes the script, or ""."""
    start = inline_metadata.BLOCK.sub("", text[:_READ_CHARACTERS])
    from_argparse = _find_argparse_descriptions(text) if language is LANGUAGES["python"] else []
    for comment in chain(_read_leading_comments(start, language), from_argparse):
        for paragraph in re.split(
            r"\n\s*\n", "\n".join(map(_strip_comment_decoration, comment.split("\n")))
        ):
            if found := _join_prose_lines(paragraph.split("\n"), os.path.basename(path)):
                return textwrap.shorten(found, MAX_LENGTH, placeholder="...")
    return ""


def _find_argparse_descriptions(text: str) -> Iterator[str]:
    if "ArgumentParser" not in text:
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("ArgumentParser") | ast.Attribute(attr="ArgumentParser")):
                yield from (
                    _get_string_literal(keyword.value)
                    for keyword in node.keywords
                    if keyword.arg == "description"
                )


def _get_string_literal(expression: ast.expr) -> str:
    match expression:
        # As in `dedent("...")`.
        case ast.Constant(str(text)) | ast.Call(args=[ast.Constant(str(text))]):
            return text[:_READ_CHARACTERS].replace("%(prog)s", "It").replace("%%", "%")
    return ""


def _read_leading_comments(text: str, language: Language) -> list[str]:
    """Return the text of each comment above the code. A docstring comes first."""
    comments: list[str] = []
    for match in _iter_leading_comment_matches(text, language):
        if match["text"] is None:
            marker = r"(?im)^[ \t]*(?:#+'?|//+|--+|::|@?rem\b)"
            comments.append(re.sub(marker, "", match[0]))
        elif language is LANGUAGES["python"]:
            return [re.sub(r"\\\n", "", match["text"]), *comments]
        else:
            comments.append(match["text"])
    return comments


def _iter_leading_comment_matches(text: str, language: Language) -> Iterator[re.Match[str]]:
    blocks = (block for name, block in _BLOCKS.items() if LANGUAGES[name] is language)
    block = next(blocks, _C_BLOCK if language.comment == "//" else "(?P<text>(?!))")
    marker = r"::|(?i:@?rem\b)" if language.comment == "::" else re.escape(language.comment)
    if language is LANGUAGES["php"]:
        marker += "|#"
    comment = re.compile(rf"(?s:{block})|(?:[ \t]*(?:{marker}).*\n?)+")
    space = re.compile(r"\s*")
    position = 0
    while blank := space.match(text, position):
        if code := _OPENING_CODE.match(text, blank.end()):
            position = code.end()
        elif match := comment.match(text, blank.end()):
            position = match.end()
            yield match
        else:
            return


def _strip_comment_decoration(line: str) -> str:
    """Remove the stars, rules and boxes that people draw around comments."""
    if "-*-" in line:
        return line.strip()
    line = re.sub(r"^=head\d", "", line).strip().strip("#*=~|").strip()
    has_words = any(character.isalnum() for character in line)
    return re.sub(r"^-{2,}|(?<!-)-{2,}$", "", line).strip() if has_words else ""


def _join_prose_lines(lines: list[str], file_name: str) -> str:
    """Join the descriptive lines of one paragraph."""
    lines = [" ".join(line.split()) for line in lines if line and line not in _TITLES]
    for number, line in enumerate(lines):
        if label := _LABEL.match(line):
            lines = [line[label.end() :], *lines[number + 1 :]]
            break
    else:
        lines = _strip_licence(lines)
    lines = [_strip_file_name(line, file_name) for line in lines]
    if lines and re.fullmatch(r"(?i)(?:usage|examples?|options|args) ?:.*|\.PARAM.*", lines[0]):
        return ""
    first = next((number for number, line in enumerate(lines) if _is_prose(line)), len(lines))
    text = " ".join(takewhile(_is_prose, lines[first:]))
    is_readable = "\ufffd" not in text and any(character.isalpha() for character in text)
    visible = "".join(character if character.isprintable() else " " for character in text)
    return visible if is_readable else ""


def _strip_licence(lines: list[str]) -> list[str]:
    """Remove a licence notice, which may continue to the end of its paragraph."""
    notice = re.compile(r"(?i)copyright\b.{0,60}|spdx-.*|(?:©|\(c\)).{0,60}|all rights reserved\.?")
    rest = [line for line in lines if not notice.fullmatch(line)]
    if not _LICENCE.search(" ".join(rest)) and not any(map(_LICENCE.search, rest)):
        return rest
    above = list(takewhile(lambda line: not _LICENCE.search(line), rest))
    is_licence_too = re.match(r"(?i)the above|this (?:program|software)|you |\d\.|unless ", rest[0])
    return [] if above == rest or is_licence_too else above


def _is_prose(line: str) -> bool:
    return bool(line) and not (
        _LICENCE.search(line) or _NOT_PROSE.search(line) or _CODE.match(line)
    )


def _strip_file_name(line: str, file_name: str) -> str:
    """Remove a prefix such as `backup.sh - `."""
    stem, _ = os.path.splitext(file_name)
    name = f"(?:{re.escape(file_name)}|{re.escape(stem)})"
    return re.sub(rf"^{name}(?:$|:\s+|\s+[-–—]+\s+)", "", line)
