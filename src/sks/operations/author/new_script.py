"""Composes a new script with a header, from nothing or from an imported script."""

import os
import re

from sks.base import textfile
from sks.base.errors import UsageError
from sks.formats.exact_text import ExactText
from sks.operations.author.draft import Draft, MainFile, checked_description
from sks.skills import header, languages
from sks.skills.header.writer import Writer
from sks.skills.languages import Language

_SCRIPT_NAME = re.compile(r"\w[\w-]*")
# Lines that work only at the very top of a script.
_PREAMBLE = re.compile(r"#!|@echo off\s*$|\s*#.*coding[:=]|# frozen_string_literal", re.IGNORECASE)
_OPENS_PHP = re.compile(r"<\?php\s*(?:declare\(\w+ ?= ?\d\);\s*)?", re.IGNORECASE)


def compose(draft: Draft, original: bytes | None) -> MainFile:
    """Return the new file. `original` holds the bytes of the file to import, if there is one."""
    origin = draft.origin or ""
    code = original or b""
    stem, extension = os.path.splitext(os.path.basename(origin))
    text = ExactText(code, origin or draft.name)
    language = _language(draft, first_line=text.lines[0])
    old, _ = header.read(textfile.decode(code), origin)
    old_name = old.name if old else "_".join(stem.split())
    old_description = old.description if old else ""

    name = draft.name or old_name
    if not _SCRIPT_NAME.fullmatch(name):
        raise UsageError("A script's name has letters, digits, _ and -.", "invalid_path")
    if not origin:
        extension = language.extensions[0]
    main = MainFile(name, name + extension, code)
    description = checked_description(draft.description or old_description)
    if old:
        return main.relabelled(description, draft.tags)
    if original is None and language.opening:
        text.lines = [f"{language.opening}\n"]
    _insert_header(text, language, main, description, draft.tags)
    return main._replace(data=text.encoded())


def _language(draft: Draft, first_line: str) -> Language:
    language: Language | None
    if draft.language:
        language = languages.named(draft.language)
    else:
        language = languages.of_file(draft.origin or "") or languages.of_shebang(first_line)
    if language is None:
        raise UsageError(f"Name the language with --lang: {', '.join(languages.LANGUAGES)}.")
    return language


def _insert_header(
    text: ExactText, language: Language, main: MainFile, description: str, tags: list[str]
) -> None:
    """Put a header into the text as comments, or raise if that could change what it does."""
    before = list(text.lines)
    position = _header_position(text.lines, language)
    end = text.line_end()
    if position and not text.lines[position - 1].endswith(("\n", "\r")):
        text.lines[position - 1] += end
    writer = Writer(main.file_name, "".join(text.lines[:position]), language.comment)
    lines = [
        f"name: {writer.scalar(main.skill_name)}",
        f"description: {writer.scalar(description)}",
    ]
    if tags:
        lines.append(f"tags: {writer.flow(tags)}")
    comments = [f"{language.comment} {line}{end}" for line in ["---", *lines, "---"]]
    text.lines[position:position] = comments
    writer.require_harmless(lines, before, text.lines)


def _header_position(lines: list[str], language: Language) -> int:
    """Return how many of a script's lines stay above a new header."""
    first = lines[0]
    second = lines[1] if len(lines) > 1 else ""
    if language is languages.LANGUAGES["php"]:
        has_shebang = first.startswith("#!")
        if not _OPENS_PHP.fullmatch(second if has_shebang else first):
            raise UsageError("PHP would print the header. Start the script with a line of `<?php`.")
        return 2 if has_shebang else 1
    starts_with_code = bool(first.strip()) and not first.lstrip().startswith("#")
    if not starts_with_code and _PREAMBLE.match(second):
        return 2
    return 1 if _PREAMBLE.match(first) else 0
