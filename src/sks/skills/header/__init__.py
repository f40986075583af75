"""Reads the YAML header of a `SKILL.md` or a script, salvaging what a flawed one still says."""

import os
import re
from typing import Any, NamedTuple

from sks.formats import yamltext
from sks.formats.booleans import parse_boolean
from sks.skills.header import locate, salvage
from sks.skills.header.locate import Block
from sks.skills.problem import Problem
from sks.skills.skill import is_skill_md

DISABLED_KEY = "disable-model-invocation"
_MAX_GUESSED_DESCRIPTION = 500


class Header(NamedTuple):
    name: str
    description: str
    values: dict[str, Any]
    """Strings, lists and dicts, by lower-case key."""
    block: Block | None
    body: str

    def text(self, key: str) -> str:
        return _text(self.values, key)

    def line_of(self, key: str) -> int:
        return self.block.line_of(key) if self.block else 1

    @property
    def disabled(self) -> bool:
        return bool(parse_boolean(self.values.get(DISABLED_KEY)))

    @property
    def tags(self) -> list[str]:
        return _listed(self.values, "tags")

    @property
    def keywords(self) -> str:
        """The other words that say when the skill applies."""
        listed = _listed(self.values, "keywords") + _listed(self.values, "category")
        return " ".join([self.text("when_to_use") or self.text("when-to-use"), *listed]).strip()

    @property
    def tool_name(self) -> str:
        return re.sub(r"[^a-z0-9_-]+", "_", self.text("tool_name").lower()).strip("_")


def read(text: str, path: str) -> tuple[Header | None, list[Problem]]:
    """The header, if the file is a skill, and what is wrong with it."""
    problems: list[Problem] = []

    def report(line: int, rule: str, cause: str, remedy: str) -> None:
        problems.append(Problem(path, line, rule, cause, remedy))

    always = is_skill_md(path)
    block = locate.find(text, path)
    if "\0" in text[: block.end if block else 8000]:
        if always or (block and "\0" in "".join(block.lines)):
            report(1, "not-text", "The file holds NUL bytes.", "Save it as UTF-8.")
        return None, problems
    if block is None and not always:
        return None, problems
    values = _values(block, always, report) if block else {}
    if values is None:
        return None, problems

    body = text[block.end :] if block else text
    name, description = " ".join(_text(values, "name").split()), _text(values, "description")
    if block is None:
        report(1, "no-header", "It has no header.", "Start it with ---, name, description, ---.")
    else:
        for key, value in (("name", name), ("description", description)):
            if not value:
                cause = f"The header has no {key}."
                report(block.line_of(key), f"missing-{key}", cause, f"Add `{key}: …` to it.")
    if always:
        name = name or os.path.basename(os.path.dirname(path))
        description = description or _first_paragraph(body)
    elif not (name and description):
        return None, problems
    return Header(name, description, values, block, body), problems


def _values(block: Block, always: bool, report: salvage.Report) -> dict[str, Any] | None:
    """What the block says, or None if it is refused."""
    if not block.closed and sum(map(len, block.lines)) <= locate.MAX_BYTES:
        report(block.line, "header-unclosed", "The header is never closed.", "End it with ---.")
        if not always:
            return None
    source = "\n".join(block.lines)
    if len(source.encode(errors="replace")) > locate.MAX_BYTES:
        cause = f"The header is over {locate.MAX_BYTES // 1024} KB."
        report(block.line, "header-limit", cause, "Move the long text into the body.")
        return None
    if always and not block.at_top:
        cause = "The header is not at the top, where agents look for it."
        report(block.line, "header-position", cause, "Move it to the first line.")
    if (at := source.find("\ufffd")) >= 0:
        line = block.line + 1 + source.count("\n", 0, at)
        cause = "The header has bytes that are not UTF-8, or the U+FFFD that replaced some."
        report(line, "encoding", cause, "Retype the character, and save the file as UTF-8.")
    try:
        return salvage.parse(block.lines, block.line + 1, report)
    except yamltext.RunawayError as error:
        cause = f"The header is refused: {error}."
        report(block.line, "header-limit", cause, "Write its values out plainly.")
        return None


def _text(values: dict[str, Any], key: str) -> str:
    value = values.get(key)
    return value.strip() if isinstance(value, str) else ""


def _listed(values: dict[str, Any], key: str) -> list[str]:
    """A list, or comma-separated text, at the top level or in `metadata` or one map inside that."""
    metadata = values.get("metadata")
    maps = [values, metadata, *metadata.values()] if isinstance(metadata, dict) else [values]
    for value in (it.get(key) for it in maps if isinstance(it, dict)):
        if isinstance(value, str) and value not in ("null", "~"):
            value = [item.strip(" \t\n\"'") for item in re.split("[,，、]", value.strip("[] "))]
        if isinstance(value, list):
            found = [item.strip() for item in value if isinstance(item, str) and item.strip()]
            if found:
                return list(dict.fromkeys(found))
    return []


def _first_paragraph(body: str) -> str:
    """The first prose of a Markdown text, else its title."""
    from sks.formats.markdown import first_paragraph

    return first_paragraph(body[:16_000])[:_MAX_GUESSED_DESCRIPTION]
