"""Puts a header into a script as comments, and accepts it only if it reads back."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.formats import inline_metadata
from sks.formats.exact_text import ExactText
from sks.skills import header
from sks.skills.header.writer import Writer, declared_encodings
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


class Inserted(NamedTuple):
    data: bytes
    description: str
    position: int
    """How many lines stand above the new ones."""
    lines: list[str]


def readable_text(data: bytes) -> str:
    """Return a script's text, in the encoding that it declares if it declares one."""
    text = textfile.decode(data)
    declared = declared_encodings(text.splitlines(keepends=True))
    if declared and "\ufffd" in text:
        with suppress(LookupError, UnicodeError):
            text = data.decode(declared[0])
    return textfile.with_unix_line_ends(text)


class Insertion:
    """Adds a header to one script, or raises `SksError` if that can't be done safely."""

    def __init__(
        self, path: str, data: bytes, language: Language, below_comment: bool = False
    ) -> None:
        """With `below_comment`, the lines of the script's first comment keep their numbers."""
        self._path = path
        self._data = data
        self._language = language
        self._lines = ExactText(data, path).lines
        self._below_comment = below_comment
        declared = declared_encodings(self._lines)
        is_utf8 = all(name.lower() in ("utf-8", "utf8") for name in declared)
        # Windows reads its own scripts in a local code page.
        is_for_windows = language in (LANGUAGES["powershell"], LANGUAGES["batch"])
        self._only_ascii = is_for_windows or not is_utf8 or "\ufffd" in textfile.decode(data)

    def with_plain_fallback(self, name: str, description: str) -> Inserted:
        """Return the script with its header. Punctuation that could act as code is left out."""
        plain = " ".join(re.sub(r"[^\w.]", " ", description).split())
        for position in self._positions():
            for text in (description.replace("-*-", "-"), plain):
                with suppress(SksError):
                    return self._at(position, name, text)
        raise SksError("It has no place where a header is both safe and found.", "write_failed")

    def exactly(self, name: str, description: str, tags: list[str]) -> Inserted:
        """Return the script with a header that has just these values, or say why it can't."""
        *better, last = self._positions()
        for position in better:
            with suppress(SksError):
                return self._at(position, name, description, tags)
        return self._at(last, name, description, tags)

    def _at(self, position: int, name: str, description: str, tags: Sequence[str] = ()) -> Inserted:
        text = ExactText(self._data, self._path)
        end = text.line_end()
        blank = "\n" if self._language in _SHELLS else end  # a shell runs a lone CR as a command
        marker = self._language.comment
        writer = Writer(
            self._path, "".join(self._lines[:position]), marker, language=self._language
        )
        values = [
            f"name: {self._scalar(writer, name)}",
            f"description: {self._scalar(writer, description)}",
        ]
        if tags:
            values.append(f"tags: [{', '.join(self._scalar(writer, tag) for tag in tags)}]")
        added = [f"{marker} {line}" for line in ["---", *values, "---"]]
        # Blank lines keep the header from becoming part of a neighbouring comment.
        if position > 1 and self._is_comment(self._lines[position - 1]):
            added.insert(0, "")
        if self._is_comment(self._lines[position]):
            added.append("")
        if position and not text.lines[position - 1].endswith(("\n", "\r")):
            text.lines[position - 1] += end
        text.lines[position:position] = [line + end if line else blank for line in added]
        writer.require_harmless(values, self._lines, text.lines)
        data = text.encoded()
        found, problems = header.read(textfile.decode(data), self._path)
        if problems or not found or (found.name, found.description) != (name, description):
            raise SksError("The header does not read back.", "write_failed")
        return Inserted(data, description, position, added)

    def _scalar(self, writer: Writer, text: str) -> str:
        if text.isascii() or not self._only_ascii:
            return writer.scalar(text)
        quoted = json.dumps(text, ensure_ascii=False).replace("--", "-\\x2d")
        return quoted.encode("ascii", "backslashreplace").decode()

    def _is_comment(self, line: str) -> bool:
        return line.lstrip().startswith((self._language.comment, "#", "<#"))

    def _is_line_comment(self, line: str) -> bool:
        return self._is_comment(line) and not _OPENS_BLOCK.match(line)

    def _positions(self) -> list[int]:
        """Return how many lines may stay above the header, the best choice first."""
        lines = self._lines
        least = 1 if _FIRST_LINE.match(lines[0]) else 0
        if self._language is LANGUAGES["php"]:
            if not _OPENS_PHP.fullmatch(lines[least]):
                message = "PHP would print the header. Start the script with a line of `<?php`."
                raise UsageError(message)
            return [least + 1]
        for number, line in enumerate(lines[:2]):
            if self._is_line_comment(line) and _DIRECTIVE.match(line):
                least = number + 1 if self._has_only_comments_above(number) else least
        best = max(least, self._end_of_directives())
        while self._below_comment and self._is_line_comment(lines[best]):
            best += 1
        return [best, least]

    def _has_only_comments_above(self, number: int) -> bool:
        return all(self._is_line_comment(line) or not line.strip() for line in self._lines[:number])

    def _end_of_directives(self) -> int:
        """Return the number of lines up to the last directive that stands above the code."""
        lines = self._lines[: header.locate.OPENS_WITHIN]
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
            if line.startswith("# /// "):  # nothing may come into such a block
                rest = textfile.with_unix_line_ends("".join(lines[number:]))
                block = inline_metadata.BLOCK.match(rest)
                number = number + block[0].count("\n") if block else len(lines)
                continue
            number += 1
            if _DIRECTIVE.match(line):
                end = number
        return end
