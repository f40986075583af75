"""Reads the YAML header (frontmatter) of a `SKILL.md` or script, even if it is invalid."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from sks.base.message import Message
from sks.formats import yamltext
from sks.formats.values import dict_at, text_at
from sks.formats.yamltext import parse_boolean
from sks.skills.header import lenient_yaml, locate
from sks.skills.header.locate import HeaderBlock
from sks.skills.problem import Problem
from sks.skills.skill import is_skill_md

DISABLED_KEY = "disable-model-invocation"
TAG_SEPARATOR = re.compile("[,，、]")

_MAX_GUESSED_DESCRIPTION = 500
_YAML_REMEDY = Message(
    "Put text in double quotes, close any brackets, indent with spaces, and give each key once."
)


class Header(NamedTuple):
    name: str
    description: str
    values: dict[str, Any]
    """Strings, lists and dicts, by lower-case key."""
    block: HeaderBlock | None
    body: str

    def text(self, key: str) -> str:
        return text_at(self.values, key).strip()

    def get_line_number(self, key: str) -> int:
        """Return the key's line number, or the header's first line if the key is missing."""
        return self.block.get_line_number(key) if self.block else 1

    @property
    def disabled(self) -> bool:
        return bool(parse_boolean(self.values.get(DISABLED_KEY)))

    @property
    def internal(self) -> bool:
        """Whether `metadata.internal` is set, so that `add` installs it only when it is named."""
        metadata = dict_at(self.values, "metadata")
        return any(key.lower() == "internal" and parse_boolean(metadata[key]) for key in metadata)

    @property
    def tags(self) -> list[str]:
        return _find_list(self.values, "tags")

    @property
    def triggers(self) -> list[str]:
        """Example requests for the skill, written as a list, as lines, or with commas."""
        return _find_list(self.values, "triggers", _split_lines_or_commas)

    @property
    def keyword_text(self) -> str:
        """The text of `when_to_use`, `keywords` and `category`."""
        listed = _find_list(self.values, "keywords") + _find_list(self.values, "category")
        return " ".join([self.text("when_to_use") or self.text("when-to-use"), *listed]).strip()

    @property
    def tool_name(self) -> str:
        return re.sub(r"[^a-z0-9_-]+", "_", self.text("tool_name").lower()).strip("_")


def _find_list(
    values: dict[str, Any], key: str, split: Callable[[Any], list[str]] | None = None
) -> list[str]:
    """Look for a list at the top level, then in `metadata`, then in the maps inside that."""
    metadata = dict_at(values, "metadata")
    for place in [values, metadata, *metadata.values()]:
        if (
            isinstance(place, dict)
            and key in place
            and (items := (split or _split_items)(place[key]))
        ):
            return items
    return []


def _split_lines_or_commas(value: Any) -> list[str]:
    if isinstance(value, str) and "\n" in value.strip():
        return _split_items([line.strip().removeprefix("- ") for line in value.split("\n")])
    return _split_items(value)


def _split_items(value: Any) -> list[str]:
    """Return the distinct strings in a list or in comma-separated text."""
    if isinstance(value, str) and value not in ("null", "~"):
        value = [item.strip(" \t\n\"'") for item in TAG_SEPARATOR.split(value.strip("[] "))]
    if not isinstance(value, list):
        return []
    texts = [item.strip() for item in value if isinstance(item, str)]
    return list(dict.fromkeys(filter(None, texts)))


class HeaderResult(NamedTuple):
    header: Header | None
    """None if the file is not a skill."""
    problems: list[Problem]


def parse_header(text: str, path: str) -> HeaderResult:
    """Parse a file's header, and report its problems.

    A `SKILL.md` is a skill even without a name or description. Any other file needs both.
    """
    reader = _HeaderParser(path)
    return HeaderResult(reader.parse(text), reader.problems)


class _HeaderParser:
    def __init__(self, path: str) -> None:
        self.path = path
        self.is_skill_md = is_skill_md(path)
        self.problems: list[Problem] = []

    def parse(self, text: str) -> Header | None:
        block = locate.find_header_block(text, self.path)
        if "\0" in text[: block.end if block else 8000]:
            if self.is_skill_md or (block and "\0" in "".join(block.lines)):
                cause = Message("The file contains NUL bytes.")
                self._report_problem("not-text", cause, remedy=Message("Save it as UTF-8."))
            return None
        if block:
            return self._parse_block(block, body=text[block.end :])
        if not self.is_skill_md:
            return None
        remedy = Message(
            "Start it with a `---` line, `name:` and `description:` lines, and another `---`."
        )
        self._report_problem("no-header", cause=Message("It has no header."), remedy=remedy)
        return self._fill_missing_keys(
            Header(name="", description="", values={}, block=None, body=text)
        )

    def _parse_block(self, block: HeaderBlock, body: str) -> Header | None:
        values = self._read_values(block)
        if values is None:
            return None
        name = " ".join(text_at(values, "name").split())
        description = text_at(values, "description").strip()
        header = Header(name, description, values, block, body)
        if name and description:
            return header
        for key, value in (("name", name), ("description", description)):
            if not value:
                cause = Message("The header has no {key}.", key=key)
                remedy = Message("Add `{key}: …` to it.", key=key)
                self._report_problem(
                    f"missing-{key}", cause, remedy, line=block.get_line_number(key)
                )
        return self._fill_missing_keys(header) if self.is_skill_md else None

    def _fill_missing_keys(self, header: Header) -> Header:
        """Fill in a missing name from the folder, and a missing description from the body."""
        return header._replace(
            name=header.name or os.path.basename(os.path.dirname(self.path)),
            description=header.description or _find_first_paragraph(header.body),
        )

    def _read_values(self, block: HeaderBlock) -> dict[str, Any] | None:
        """Return the block's values, or None if the block is unusable."""
        if not block.closed and sum(map(len, block.lines)) <= locate.MAX_BYTES:
            cause = Message("The header is never closed.")
            self._report_problem(
                "header-unclosed", cause, remedy=Message("End it with ---."), line=block.line
            )
            if not self.is_skill_md:
                return None
        source = "\n".join(block.lines)
        if len(source.encode(errors="replace")) > locate.MAX_BYTES:
            cause = Message("The header is over {limit} KB.", limit=locate.MAX_BYTES // 1024)
            remedy = Message("Move the long text into the body.")
            self._report_problem("header-limit", cause, remedy, line=block.line)
            return None
        if self.is_skill_md and not block.at_top:
            cause = Message("The header is not at the top, where agents look for it.")
            remedy = Message("Move it to the first line.")
            self._report_problem("header-position", cause, remedy, line=block.line)
        if "\ufffd" in source:
            line = block.line + 1 + source.count("\n", 0, source.index("\ufffd"))
            cause = Message("The header has invalid UTF-8, or the replacement character U+FFFD.")
            remedy = Message("Retype the character, and save the file as UTF-8.")
            self._report_problem("encoding", cause, remedy, line=line)
        return self._parse_yaml(block)

    def _parse_yaml(self, block: HeaderBlock) -> dict[str, Any] | None:
        try:
            parsed = lenient_yaml.parse(block.lines)
        except yamltext.YamlLimitError as error:
            cause = Message("The header is over a limit: {error}.", error=error)
            remedy = Message("Write its values without deep nesting or aliases.")
            self._report_problem("header-limit", cause, remedy, line=block.line)
            return None
        for error_in_yaml in parsed.problems:
            self._report_problem(
                "invalid-yaml",
                error_in_yaml.cause,
                _YAML_REMEDY,
                line=block.line + 1 + error_in_yaml.line,
            )
        return parsed.values

    def _report_problem(self, rule: str, cause: Message, remedy: Message, line: int = 1) -> None:
        self.problems.append(Problem(self.path, line, rule, cause, remedy))


def _find_first_paragraph(body: str) -> str:
    """Return the first paragraph of Markdown, or else its title."""
    from sks.formats.markdown import first_paragraph  # slow to import, and seldom needed

    return first_paragraph(body[:16_000])[:_MAX_GUESSED_DESCRIPTION]
