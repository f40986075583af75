"""Reads the YAML header of a `SKILL.md` or a script, salvaging what a flawed one still says."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from sks.formats import yamltext
from sks.formats.values import table_at, text_at
from sks.formats.yamltext import parse_boolean
from sks.skills.header import locate, salvage
from sks.skills.header.locate import Block
from sks.skills.problem import Problem
from sks.skills.skill import is_skill_md

DISABLED_KEY = "disable-model-invocation"

_MAX_GUESSED_DESCRIPTION = 500
_YAML_REMEDY = "Put the value in double quotes, indent with spaces, and give each key once."


class Header(NamedTuple):
    name: str
    description: str
    values: dict[str, Any]
    """Strings, lists and dicts, by lower-case key."""
    block: Block | None
    body: str

    def text(self, key: str) -> str:
        return text_at(self.values, key).strip()

    def line_of(self, key: str) -> int:
        """Return the number of the key's line, or of the header's first if it lacks the key."""
        return self.block.line_of(key) if self.block else 1

    @property
    def disabled(self) -> bool:
        return bool(parse_boolean(self.values.get(DISABLED_KEY)))

    @property
    def internal(self) -> bool:
        """Whether its authors keep it for themselves, so that it is installed only by name."""
        metadata = table_at(self.values, "metadata")
        return any(key.lower() == "internal" and parse_boolean(metadata[key]) for key in metadata)

    @property
    def tags(self) -> list[str]:
        return _listed(self.values, "tags")

    @property
    def triggers(self) -> list[str]:
        """Return example requests for the skill: a list, lines of text, or text with commas."""
        return _listed(self.values, "triggers", _lines_or_items)

    @property
    def keywords(self) -> str:
        """Return the other words that say when the skill applies."""
        listed = _listed(self.values, "keywords") + _listed(self.values, "category")
        return " ".join([self.text("when_to_use") or self.text("when-to-use"), *listed]).strip()

    @property
    def tool_name(self) -> str:
        return re.sub(r"[^a-z0-9_-]+", "_", self.text("tool_name").lower()).strip("_")


def _listed(
    values: dict[str, Any], key: str, split: Callable[[Any], list[str]] | None = None
) -> list[str]:
    """Return the key's items from the top level, else from `metadata`, else from a map in that."""
    metadata = table_at(values, "metadata")
    for place in [values, metadata, *metadata.values()]:
        if isinstance(place, dict) and key in place and (items := (split or _items)(place[key])):
            return items
    return []


def _lines_or_items(value: Any) -> list[str]:
    if isinstance(value, str) and "\n" in value.strip():
        return _items([line.strip().removeprefix("- ") for line in value.split("\n")])
    return _items(value)


def _items(value: Any) -> list[str]:
    """Return the distinct texts in a list, or in text with commas."""
    if isinstance(value, str) and value not in ("null", "~"):
        value = [item.strip(" \t\n\"'") for item in re.split("[,，、]", value.strip("[] "))]
    if not isinstance(value, list):
        return []
    texts = [item.strip() for item in value if isinstance(item, str)]
    return list(dict.fromkeys(filter(None, texts)))


class HeaderReading(NamedTuple):
    header: Header | None
    """The header, or None if the file is no skill."""
    problems: list[Problem]


def read(text: str, path: str) -> HeaderReading:
    """Return the file's header, and what is wrong with it.

    A `SKILL.md` is a skill even without a name or a description. Any other file needs both.
    """
    reader = _Reader(path)
    return HeaderReading(reader.header(text), reader.problems)


class _Reader:
    """Reads one file, and collects its problems on the way."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.is_skill_md = is_skill_md(path)
        self.problems: list[Problem] = []

    def header(self, text: str) -> Header | None:
        block = locate.find(text, self.path)
        if "\0" in text[: block.end if block else 8000]:
            if self.is_skill_md or (block and "\0" in "".join(block.lines)):
                cause = "The file holds NUL bytes."
                self._report("not-text", cause, remedy="Save it as UTF-8.")
            return None
        if block:
            return self._from_block(block, body=text[block.end :])
        if not self.is_skill_md:
            return None
        remedy = "Start it with ---, name, description, ---."
        self._report("no-header", cause="It has no header.", remedy=remedy)
        return self._with_guesses(Header(name="", description="", values={}, block=None, body=text))

    def _from_block(self, block: Block, body: str) -> Header | None:
        values = self._values(block)
        if values is None:
            return None
        name = " ".join(text_at(values, "name").split())
        description = text_at(values, "description").strip()
        header = Header(name, description, values, block, body)
        if name and description:
            return header
        for key, value in (("name", name), ("description", description)):
            if not value:
                cause = f"The header has no {key}."
                remedy = f"Add `{key}: …` to it."
                self._report(f"missing-{key}", cause, remedy, line=block.line_of(key))
        return self._with_guesses(header) if self.is_skill_md else None

    def _with_guesses(self, header: Header) -> Header:
        """Fill in a missing name from the folder, and a missing description from the body."""
        return header._replace(
            name=header.name or os.path.basename(os.path.dirname(self.path)),
            description=header.description or _first_paragraph(header.body),
        )

    def _values(self, block: Block) -> dict[str, Any] | None:
        """Return what the block says, or None if it is refused."""
        if not block.closed and sum(map(len, block.lines)) <= locate.MAX_BYTES:
            cause = "The header is never closed."
            self._report("header-unclosed", cause, remedy="End it with ---.", line=block.line)
            if not self.is_skill_md:
                return None
        source = "\n".join(block.lines)
        if len(source.encode(errors="replace")) > locate.MAX_BYTES:
            cause = f"The header is over {locate.MAX_BYTES // 1024} KB."
            remedy = "Move the long text into the body."
            self._report("header-limit", cause, remedy, line=block.line)
            return None
        if self.is_skill_md and not block.at_top:
            cause = "The header is not at the top, where agents look for it."
            remedy = "Move it to the first line."
            self._report("header-position", cause, remedy, line=block.line)
        if "\ufffd" in source:
            line = block.line + 1 + source.count("\n", 0, source.index("\ufffd"))
            cause = "The header has bytes that are not UTF-8, or the U+FFFD that replaced some."
            remedy = "Retype the character, and save the file as UTF-8."
            self._report("encoding", cause, remedy, line=line)
        return self._parsed(block)

    def _parsed(self, block: Block) -> dict[str, Any] | None:
        try:
            parsed = salvage.parse(block.lines)
        except yamltext.RunawayError as error:
            cause = f"The header is refused: {error}."
            remedy = "Write its values out plainly."
            self._report("header-limit", cause, remedy, line=block.line)
            return None
        for flaw in parsed.flaws:
            self._report("invalid-yaml", flaw.cause, _YAML_REMEDY, line=block.line + 1 + flaw.line)
        return parsed.values

    def _report(self, rule: str, cause: str, remedy: str, line: int = 1) -> None:
        self.problems.append(Problem(self.path, line, rule, cause, remedy))


def _first_paragraph(body: str) -> str:
    """Return the first prose of a Markdown text, or else its title."""
    from sks.formats.markdown import first_paragraph  # slow to import, and seldom needed

    return first_paragraph(body[:16_000])[:_MAX_GUESSED_DESCRIPTION]
