"""Reads YAML with every value left as text, within limits on nesting and aliases."""

import re
from functools import cached_property
from typing import Any, NamedTuple

import yaml

MAX_DEPTH = 32
MAX_ALIASED = 256 * 1024
"""How many characters all the aliases of a document may stand for."""

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NO_BREAK_SPACE = re.compile(r"^(?:[ ]{0,99}[\w-]{1,99}:|-)?\xa0", re.MULTILINE)
_TAGS = ("str", "int", "float", "bool", "null", "timestamp", "seq", "map")
_PROSE_KEYS = ("description", "when_to_use")
_HASH_WORDS = re.compile(r"[ \t]++#[^\s#](?:[^ \t\n]|[ \t]++(?!#(?:\s|$)))*+", re.MULTILINE)
_ALIAS = re.compile(r"\*([\w-]+)")

_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")


class YamlError(Exception):
    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


class RunawayError(YamlError):
    """The document passes a limit."""


def load(text: str) -> Any:
    """Return the document as strings, lists and dicts. An empty one is the empty string."""
    if "\xa0" in text and (space := _NO_BREAK_SPACE.search(text)):
        line = text.count("\n", 0, space.start()) + 1
        raise YamlError("a no-break space stands where a plain space must", line)
    loader = None
    try:
        loader = _Loader(text)
        return _only_document(loader, text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and may get there first
            raise RunawayError(f"it nests more than {MAX_DEPTH} levels deep", line) from None
        raise YamlError(error.problem or "invalid YAML", line) from None
    except (yaml.YAMLError, UnicodeError):
        raise YamlError("it holds a control character", 1) from None
    finally:
        if loader:
            loader.dispose()


def _only_document(loader: Any, text: str) -> Any:
    loader.get_event()  # the start of the stream
    if isinstance(loader.get_event(), yaml.StreamEndEvent):
        return ""
    value = _Composer(loader, text).node(loader.get_event(), 0)
    loader.get_event()  # the end of the document
    following = loader.get_event()
    if not isinstance(following, yaml.StreamEndEvent):
        raise YamlError("a second document starts here", _line(following))
    return value


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Anchored(NamedTuple):
    """A value that aliases may repeat, and what each repetition counts against the limits."""

    value: Any
    size: int
    height: int


class _Composer:
    """Builds values from the parser's events. PyYAML's own composer can't be given limits."""

    def __init__(self, loader: Any, text: str) -> None:
        self.next_event = loader.get_event
        self.text = text
        self.anchors: dict[str, _Anchored] = {}
        self.size = 0
        """How many nodes and characters have been read, with the aliases expanded."""
        self.aliased = 0
        """How much of the size comes from aliases."""
        self.deepest = 0

    @cached_property
    def alias_names(self) -> set[str]:
        return set(_ALIAS.findall(self.text))

    def node(self, event: Any, depth: int, prose: bool = False) -> Any:
        """Return the value that starts with this event. `prose` is set for a description."""
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        if depth > self.deepest:
            self.descend(depth, event)
        if event.tag and event.tag.rpartition(":")[2] not in _TAGS:
            raise YamlError("a value starts with '!'", _line(event))
        if prose and event.anchor and event.anchor not in self.alias_names:
            raise YamlError("a value starts with '&'", _line(event))
        before = self.size
        self.size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
            self.size += len(value)
            # YAML would cut "Post to the #deploy channel" short. A comment is "# " with a space.
            if prose and not event.style and (rest := self.hash_words(event)):
                value = (value + rest).strip()
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self.sequence(depth + 1)
        else:
            value = self.mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = _Anchored(value, self.size - before, self.deepest - depth)
        return value

    def sequence(self, depth: int) -> list[Any]:
        items = []
        event = self.next_event()
        while not isinstance(event, yaml.SequenceEndEvent):
            items.append(self.node(event, depth))
            event = self.next_event()
        return items

    def mapping(self, depth: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        event = self.next_event()
        while not isinstance(event, yaml.MappingEndEvent):
            key = self.node(event, depth)
            if not isinstance(key, str):
                raise YamlError("a key is a list or a map", _line(event))
            if key in found:
                raise YamlError(f"the key {key!r} is given twice", _line(event))
            found[key] = self.node(self.next_event(), depth, key.lower() in _PROSE_KEYS)
            event = self.next_event()
        if isinstance(found.get("<<"), dict):
            merged: dict[str, Any] = found.pop("<<")
            return merged | found
        return found

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise YamlError("a value starts with '*'", _line(event))
        anchored = self.anchors[event.anchor]
        self.descend(depth + anchored.height, event)
        self.size += anchored.size
        self.aliased += anchored.size
        if self.aliased > MAX_ALIASED:
            raise RunawayError(f"its aliases expand past {MAX_ALIASED // 1024} KB", _line(event))
        return anchored.value

    def descend(self, depth: int, event: Any) -> None:
        """Note that the document reaches this depth, and refuse it past the limit."""
        if depth > MAX_DEPTH:
            raise RunawayError(f"it nests more than {MAX_DEPTH} levels deep", _line(event))
        self.deepest = max(self.deepest, depth)

    def hash_words(self, event: Any) -> str:
        """Return the words after a plain value that YAML would take for a comment."""
        match = _HASH_WORDS.match(self.text, event.end_mark.index)
        return match[0] if match else ""


def parse_boolean(value: object) -> bool | None:
    """Return the truth value that a word spells, or None if it spells neither."""
    word = value.strip().lower() if isinstance(value, str) else ""
    if word in _TRUE:
        return True
    if word in _FALSE:
        return False
    return None
