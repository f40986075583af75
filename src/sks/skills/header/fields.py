"""What a header says, once it has been read."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from sks.formats.booleans import parse_boolean
from sks.skills.header.locate import Block

DISABLED_KEY = "disable-model-invocation"


class Header(NamedTuple):
    name: str
    description: str
    values: dict[str, Any]
    """Strings, lists and dicts, by lower-case key."""
    block: Block | None
    body: str

    def text(self, key: str) -> str:
        return text_of(self.values, key)

    def line_of(self, key: str) -> int:
        """Return the number of the key's line, or of the header's first if it lacks the key."""
        return self.block.line_of(key) if self.block else 1

    @property
    def disabled(self) -> bool:
        return bool(parse_boolean(self.values.get(DISABLED_KEY)))

    @property
    def internal(self) -> bool:
        """Whether its authors keep it for themselves, so that it is installed only by name."""
        metadata = self.values.get("metadata")
        if not isinstance(metadata, dict):
            return False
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


def text_of(values: dict[str, Any], key: str) -> str:
    """Return the key's value if it is text, and otherwise the empty string."""
    value = values.get(key)
    return value.strip() if isinstance(value, str) else ""


def _listed(
    values: dict[str, Any], key: str, split: Callable[[Any], list[str]] | None = None
) -> list[str]:
    """Return the key's items from the top level, else from `metadata`, else from a map in that."""
    places = [values]
    metadata = values.get("metadata")
    if isinstance(metadata, dict):
        places += [metadata, *metadata.values()]
    for place in places:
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
