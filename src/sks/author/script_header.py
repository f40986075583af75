"""Inserts a header into a script as comments, and verifies it by parsing it back."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.formats import inline_metadata
from sks.formats.exact_text import EditableText
from sks.skills import header
from sks.skills.header.comment_safety import find_declared_encodings
from sks.skills.header.writer import HeaderWriter
from sks.skills.languages import LANGUAGES, Language

_FIRST_LINE = re.compile(r"#!|@echo off\s*$", re.IGNORECASE)
# Comments that a program or an editor looks for near the top.
_DIRECTIVE = re.compile(
    r"#!|.*(?:coding[:=]|-\*-|\bvim?:)|# ///\s*$|//go:build|// \+build|#requires -"
    r"|# *(?:frozen_string_literal|warn_indent|shareable_constant_value|typed):",
    re.IGNORECASE,
)
_OPENS_BLOCK = re.compile(r"\s*(?:<#|--\[=*\[)")
_SHELLS = [LANGUAGES[name] for name in ("sh", "bash", "zsh", "fish")]
_OPENS_PHP = re.compile(r"<\?php\s*(?:declare\(\w+ ?= ?\d\);\s*)?", re.IGNORECASE)
_DOCSTRING = re.compile(r"""[rRuU]?("{3}|'{3})[^\\]*?\1[ \t]*\r?\n""")


class InsertedHeader(NamedTuple):
    data: bytes
    description: str
    position: int
    """The number of lines above the new ones."""
    lines: list[str]


def decode_script(data: bytes) -> str:
    """Decode a script, in its declared encoding if it has one."""
    text = textfile.decode(data)
    declared = find_declared_encodings(text.splitlines(keepends=True))
    if declared and "\ufffd" in text:
        with suppress(LookupError, UnicodeError):
            text = data.decode(declared[0])
    return textfile.normalize_newlines(text)


class HeaderInserter:
    """Adds a header to one script, or raises `SksError` if that can't be done safely."""

    def __init__(
        self, path: str, data: bytes, language: Language, below_comment: bool = False
    ) -> None:
        """`below_comment` puts the header below the first comment, keeping its line numbers."""
        self._path = path
        self._data = data
        self._language = language
        self._lines = EditableText(data, path).lines
        self._below_comment = below_comment
        declared = find_declared_encodings(self._lines)
        is_utf8 = all(name.lower() in ("utf-8", "utf8") for name in declared)
        # PowerShell and cmd.exe read scripts in the local code page.
        is_for_windows = language in (LANGUAGES["powershell"], LANGUAGES["batch"])
        self._only_ascii = is_for_windows or not is_utf8 or "\ufffd" in textfile.decode(data)

    def insert_best_effort(self, name: str, description: str) -> InsertedHeader:
        """Insert the header. If its punctuation could act as code, insert it without that."""
        plain = " ".join(re.sub(r"[^\w.]", " ", description).split())
        for position in self._list_insertion_lines():
            for text in (description.replace("-*-", "-"), plain):
                with suppress(SksError):
                    return self._insert_at(position, name, text)
        raise SksError(Message("There is no safe place for a header near its top."), "write_failed")

    def insert_exact(self, name: str, description: str, tags: list[str]) -> InsertedHeader:
        """Insert a header with exactly these values, or raise."""
        *better, last = self._list_insertion_lines()
        for position in better:
            with suppress(SksError):
                return self._insert_at(position, name, description, tags)
        return self._insert_at(last, name, description, tags)

    def _insert_at(
        self, position: int, name: str, description: str, tags: Sequence[str] = ()
    ) -> InsertedHeader:
        text = EditableText(self._data, self._path)
        end = text.line_ending()
        blank = "\n" if self._language in _SHELLS else end  # a shell runs a lone CR as a command
        marker = self._language.comment
        writer = HeaderWriter(
            self._path, "".join(self._lines[:position]), marker, language=self._language
        )
        values = [
            f"name: {self._format_yaml_string(writer, name)}",
            f"description: {self._format_yaml_string(writer, description)}",
        ]
        if tags:
            values.append(
                f"tags: [{', '.join(self._format_yaml_string(writer, tag) for tag in tags)}]"
            )
        added = [f"{marker} {line}" for line in ["---", *values, "---"]]
        # Blank lines keep the header from becoming part of a neighbouring comment.
        if position > 1 and self._is_comment(self._lines[position - 1]):
            added.insert(0, "")
        if self._is_comment(self._lines[position]):
            added.append("")
        if position and not text.lines[position - 1].endswith(("\n", "\r")):
            text.lines[position - 1] += end
        text.lines[position:position] = [line + end if line else blank for line in added]
        writer.require_safe_edit(values, self._lines, text.lines)
        data = text.to_bytes()
        found, problems = header.parse_header(textfile.decode(data), self._path)
        if problems or not found or (found.name, found.description) != (name, description):
            raise SksError(
                Message("The header could not be parsed back after inserting it."), "write_failed"
            )
        return InsertedHeader(data, description, position, added)

    def _format_yaml_string(self, writer: HeaderWriter, text: str) -> str:
        if text.isascii() or not self._only_ascii:
            return writer.format_string(text)
        quoted = json.dumps(text, ensure_ascii=False).replace("--", "-\\x2d")
        return quoted.encode("ascii", "backslashreplace").decode()

    def _is_comment(self, line: str) -> bool:
        return line.lstrip().startswith((self._language.comment, "#", "<#"))

    def _is_line_comment(self, line: str) -> bool:
        return self._is_comment(line) and not _OPENS_BLOCK.match(line)

    def _list_insertion_lines(self) -> list[int]:
        """Return the line numbers where the header may go, best first."""
        lines = self._lines
        earliest = 1 if _FIRST_LINE.match(lines[0]) else 0
        if self._language is LANGUAGES["php"]:
            if not _OPENS_PHP.fullmatch(lines[earliest]):
                message = Message(
                    "PHP would print the header. Start the script with a line of `<?php`."
                )
                raise UsageError(message)
            return [earliest + 1]
        for number, line in enumerate(lines[:2]):
            if self._is_line_comment(line) and _DIRECTIVE.match(line):
                earliest = number + 1 if self._has_only_comments_above(number) else earliest
        best = max(earliest, self._count_directive_lines())
        while self._below_comment and self._is_line_comment(lines[best]):
            best += 1
        return [best, earliest]

    def _has_only_comments_above(self, number: int) -> bool:
        return all(self._is_line_comment(line) or not line.strip() for line in self._lines[:number])

    def _count_directive_lines(self) -> int:
        """Return the number of lines up to the last directive above the code."""
        lines = self._lines[: header.locate.MAX_OPENING_LINE]
        end = number = 0
        while number < len(lines):
            line = lines[number]
            docstring = _DOCSTRING.match("".join(lines[number:]))
            if docstring and self._language is LANGUAGES["python"]:
                number += docstring[0].count("\n")
                continue
            if line.strip() and not line.startswith((self._language.comment, "#!")):
                break
            if _OPENS_BLOCK.match(line):
                break
            if line.startswith("# /// "):  # never insert inside a PEP 723 block
                rest = textfile.normalize_newlines("".join(lines[number:]))
                block = inline_metadata.BLOCK.match(rest)
                number = number + block[0].count("\n") if block else len(lines)
                continue
            number += 1
            if _DIRECTIVE.match(line):
                end = number
        return end
