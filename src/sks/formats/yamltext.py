"""Parses YAML with every scalar as a string, and with limits on nesting and alias expansion."""

import re
from functools import cached_property
from typing import Any, NamedTuple

import yaml

from sks.base.message import Message, verbatim

MAX_DEPTH = 32
MAX_ALIAS_EXPANSION = 256 * 1024
"""The total number of characters that a document's aliases may expand to."""

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NO_BREAK_SPACE = re.compile(r"^(?:[ ]{0,99}[\w-]{1,99}:|-)?\xa0", re.MULTILINE)
_TAGS = ("str", "int", "float", "bool", "null", "timestamp", "seq", "map")
_PROSE_KEYS = ("description", "when_to_use")
_HASH_WORDS = re.compile(r"[ \t]++#[^\s#](?:[^ \t\n]|[ \t]++(?!#(?:\s|$)))*+", re.MULTILINE)
_ALIAS = re.compile(r"\*([\w-]+)")

_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")


_PLAINER_CAUSES = {
    "mapping values are not allowed in this context": Message(
        "a value contains a colon and a space, or a key is indented too far"
    ),
    "found character that cannot start any token": Message(
        "a line is indented with a tab, or a value starts with @, ` or %"
    ),
}
"""Replacements for libyaml's two most common errors."""


class YamlError(Exception):
    def __init__(self, cause: Message, line: int) -> None:
        super().__init__(cause)
        self.line = line


class YamlLimitError(YamlError):
    """The document is nested too deeply, or its aliases expand too far."""


def load(text: str) -> Any:
    """Parse to strings, lists and dicts. An empty document gives ""."""
    if "\xa0" in text and (space := _NO_BREAK_SPACE.search(text)):
        line = text.count("\n", 0, space.start()) + 1
        raise YamlError(Message("it has a no-break space where a plain space is needed"), line)
    loader = None
    try:
        loader = _Loader(text)
        return _read_single_document(loader, text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and may get there first
            raise YamlLimitError(
                Message("it nests more than {limit} levels deep", limit=MAX_DEPTH), line
            ) from None
        problem = error.problem or "invalid YAML"
        raise YamlError(_PLAINER_CAUSES.get(problem) or verbatim(problem), line) from None
    except (yaml.YAMLError, UnicodeError):
        raise YamlError(Message("it contains a control character"), 1) from None
    finally:
        if loader:
            loader.dispose()


def _read_single_document(loader: Any, text: str) -> Any:
    loader.get_event()  # the start of the stream
    if isinstance(loader.get_event(), yaml.StreamEndEvent):
        return ""
    value = _Composer(loader, text).read_node(loader.get_event(), 0)
    loader.get_event()  # the end of the document
    following = loader.get_event()
    if not isinstance(following, yaml.StreamEndEvent):
        raise YamlError(Message("a second document starts here"), _get_line_number(following))
    return value


def _get_line_number(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Anchored(NamedTuple):
    """An anchored value, with the size and depth that each alias to it adds."""

    value: Any
    size: int
    height: int


class _Composer:
    """Builds values from parser events, because PyYAML's own composer has no limits."""

    def __init__(self, loader: Any, text: str) -> None:
        self.next_event = loader.get_event
        self.text = text
        self.anchors: dict[str, _Anchored] = {}
        self.size = 0
        """The nodes and characters read so far, with aliases expanded."""
        self.aliased = 0
        """How much of the size comes from aliases."""
        self.deepest = 0

    @cached_property
    def alias_names(self) -> set[str]:
        return set(_ALIAS.findall(self.text))

    def read_node(self, event: Any, depth: int, prose: bool = False) -> Any:
        """Read the value that starts at this event. `prose` is True for a description."""
        if isinstance(event, yaml.AliasEvent):
            return self.read_alias(event, depth)
        if depth > self.deepest:
            self.check_depth(depth, event)
        if event.tag and event.tag.rpartition(":")[2] not in _TAGS:
            raise YamlError(Message("a value starts with '!'"), _get_line_number(event))
        if prose and event.anchor and event.anchor not in self.alias_names:
            raise YamlError(Message("a value starts with '&'"), _get_line_number(event))
        before = self.size
        self.size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
            self.size += len(value)
            # YAML would cut "Post to the #deploy channel" short. A comment is "# " with a space.
            if prose and not event.style and (rest := self.get_text_after_hash(event)):
                value = (value + rest).strip()
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self.read_sequence(depth + 1)
        else:
            value = self.read_mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = _Anchored(value, self.size - before, self.deepest - depth)
        return value

    def read_sequence(self, depth: int) -> list[Any]:
        items = []
        event = self.next_event()
        while not isinstance(event, yaml.SequenceEndEvent):
            items.append(self.read_node(event, depth))
            event = self.next_event()
        return items

    def read_mapping(self, depth: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        event = self.next_event()
        while not isinstance(event, yaml.MappingEndEvent):
            key = self.read_node(event, depth)
            if not isinstance(key, str):
                raise YamlError(Message("a key is a list or a map"), _get_line_number(event))
            if key in found:
                raise YamlError(
                    Message("the key {key!r} is given twice", key=key), _get_line_number(event)
                )
            found[key] = self.read_node(self.next_event(), depth, key.lower() in _PROSE_KEYS)
            event = self.next_event()
        if isinstance(found.get("<<"), dict):
            merged: dict[str, Any] = found.pop("<<")
            return merged | found
        return found

    def read_alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise YamlError(Message("a value starts with '*'"), _get_line_number(event))
        anchored = self.anchors[event.anchor]
        self.check_depth(depth + anchored.height, event)
        self.size += anchored.size
        self.aliased += anchored.size
        if self.aliased > MAX_ALIAS_EXPANSION:
            raise YamlLimitError(
                Message("its aliases expand past {limit} KB", limit=MAX_ALIAS_EXPANSION // 1024),
                _get_line_number(event),
            )
        return anchored.value

    def check_depth(self, depth: int, event: Any) -> None:
        if depth > MAX_DEPTH:
            raise YamlLimitError(
                Message("it nests more than {limit} levels deep", limit=MAX_DEPTH),
                _get_line_number(event),
            )
        self.deepest = max(self.deepest, depth)

    def get_text_after_hash(self, event: Any) -> str:
        """Return the text after a plain scalar that YAML would treat as a comment."""
        match = _HASH_WORDS.match(self.text, event.end_mark.index)
        return match[0] if match else ""


def parse_boolean(value: object) -> bool | None:
    """Parse "true", "yes", "off" and the like. Return None for anything else."""
    word = value.strip().lower() if isinstance(value, str) else ""
    if word in _TRUE:
        return True
    if word in _FALSE:
        return False
    return None
