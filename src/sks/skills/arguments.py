"""The `args` of a script's header: their types, their JSON Schema, and checks of given values."""

import json
import math
import re
from typing import Any, NamedTuple

from sks.base.errors import UsageError
from sks.base.text import did_you_mean
from sks.formats.yamltext import parse_boolean
from sks.skills.header import Header

_TYPES = {
    "string": ("string", "str", "text", "path", "file", "dir", "directory", ""),
    "integer": ("integer", "int"),
    "number": ("number", "float", "double"),
    "boolean": ("boolean", "bool", "flag"),
    "array": ("array", "list"),
    "object": ("object", "dict", "map", "json"),
}
_SPELLINGS = {spelling: name for name, spellings in _TYPES.items() for spelling in spellings}
_ARRAY_OF = re.compile(r"(?:array|list)(?:\[(.+)\]|<(.+)>| of (.+?)s?)|(.+)\[\]")
_MAX_NESTING = 8
_NAME = re.compile(r"\w[\w.-]{0,63}")


class Argument(NamedTuple):
    name: str
    type: str
    description: str
    required: bool
    choices: list[str]
    default: Any
    """The default as the header wrote it, or None."""
    item_types: tuple[str, ...] = ("string",)
    """For an array, the type of its items. If those are arrays, their items' type follows."""

    @property
    def full_type(self) -> str:
        """The type in words, such as "array of integer". Items are text unless it says so."""
        if self.type != "array" or self.item_types == ("string",):
            return self.type
        return " of ".join((self.type, *self.item_types))

    def convert(self, value: Any) -> Any:
        """Return the value in this argument's type, from text or from JSON."""
        try:
            converted = _convert(self.type, value, self.item_types)
        except (ValueError, RecursionError):
            article = "an" if self.type[0] in "aeiou" else "a"
            raise UsageError(
                f"{self.name} must be {article} {self.full_type}, not {value!r}."
            ) from None
        given = converted if isinstance(converted, list) else [converted]
        if self.choices and not all(as_text(item) in self.choices for item in given):
            choices = ", ".join(self.choices)
            raise UsageError(f"{self.name} must be one of {choices}, not {value!r}.")
        return converted

    def schema(self) -> dict[str, Any]:
        found: dict[str, Any] = {"type": self.type}
        if self.description:
            found["description"] = self.description
        if self.type == "array":
            found["items"] = _item_schema(self.item_types, self.choices)
        elif self.choices:
            found["enum"] = [_convert(self.type, choice) for choice in self.choices]
        if self.default is not None:
            found["default"] = self.convert(self.default)
        return found


class Declared(NamedTuple):
    arguments: list[Argument]
    flaws: list[str]
    """A sentence for each thing that is wrong with the declaration."""


def declared(header: Header) -> Declared:
    """Return the arguments that the header declares. A flawed part is reported and left out."""
    specs = header.values.get("args") or {}
    if isinstance(specs, list):  # names, or maps that each have a name
        items = [item if isinstance(item, dict) else {"name": item} for item in specs]
        specs = {str(item.get("name")): item for item in items}
    if not isinstance(specs, dict):
        return Declared([], ["args must map each argument's name to its type and description."])
    found = Declared(arguments=[], flaws=[])
    for name, spec in specs.items():
        if _NAME.fullmatch(name):
            argument, flaws = _read_argument(name, _as_map(spec))
            found.arguments.append(argument)
            found.flaws.extend(flaws)
        else:
            found.flaws.append(f"{name!r} can't be the name of an argument.")
    return found


def _as_map(spec: Any) -> dict[str, Any]:
    """Return a declaration by lower-case key. A lone value is a type, or else a description."""
    if isinstance(spec, dict):
        return {key.lower(): value for key, value in spec.items()}
    if str(spec).lower() in _SPELLINGS:
        return {"type": spec}
    return {"description": spec}


def _read_argument(name: str, spec: dict[str, Any]) -> tuple[Argument, list[str]]:
    """Return one argument, and the flaws of its declaration."""
    flaws = []
    types = _types_of(spec)
    if None in types:
        subject = name if types[0] is None else f"the items of {name}"
        flaws.append(f"The type of {subject} must be one of {', '.join(_TYPES)}.")
    kind, *item_types = (found or "string" for found in types)
    required = parse_boolean(spec.get("required", "false"))
    if required is None:
        flaws.append(f"required must be true or false for {name}.")
    choices = spec.get("enum") or spec.get("choices") or _choices_of_items(spec)
    default = spec.get("default")
    argument = Argument(
        name=name,
        type=kind,
        description=str(spec.get("description", "")).strip(),
        required=bool(required),
        choices=list(dict.fromkeys(map(str, choices))) if isinstance(choices, list) else [],
        default=None if default in ("", "~", "null") else default,
        item_types=tuple(item_types) or ("string",),
    )
    try:
        argument.schema()
    except (UsageError, ValueError):
        flaws.append(f"The default or the choices of {name} don't fit its type.")
        argument = argument._replace(default=None, choices=[])
    return argument, flaws


def _types_of(spec: dict[str, Any]) -> list[str | None]:
    """Return the declared type and, for an array, those of its items. An unknown one is None."""
    types: list[str | None] = []
    while len(types) < _MAX_NESTING:
        spelling = str(spec.get("type", "")).lower()
        items: Any = spec.get("items") or {}
        if short := _ARRAY_OF.fullmatch(spelling):
            spelling, items = "array", "".join(short.groups(""))
        types.append(_SPELLINGS.get(spelling))
        if types[-1] != "array":
            return types
        spec = _as_map(items) if isinstance(items, dict) else {"type": items}
    return [*types, None]


def _choices_of_items(spec: dict[str, Any]) -> Any:
    items = _as_map(spec.get("items"))
    return items.get("enum") or items.get("choices")


def _item_schema(types: tuple[str, ...], choices: list[str]) -> dict[str, Any]:
    kind = types[0]
    found: dict[str, Any] = {"type": kind}
    if kind == "array":
        found["items"] = _item_schema(types[1:], [])
    elif choices:
        found["enum"] = [_convert(kind, choice) for choice in choices]
    return found


def json_schema(arguments: list[Argument]) -> dict[str, Any]:
    """Return the JSON Schema of an object that holds these arguments."""
    without_default = [argument for argument in arguments if argument.default is None]
    return {
        "type": "object",
        "properties": {argument.name: argument.schema() for argument in arguments},
        "required": [argument.name for argument in without_default if argument.required],
        "additionalProperties": False,
    }


def bind(arguments: list[Argument], given: dict[str, Any]) -> dict[str, Any]:
    """Check the values and fill in the defaults."""
    known = {argument.name: argument for argument in arguments}
    if unknown := [name for name in given if name not in known]:
        name = unknown[0]
        hint = did_you_mean(name, known) or f" It takes: {', '.join(known) or 'no arguments'}."
        raise UsageError(f"The skill has no argument {name!r}.{hint}")
    values = {}
    for name, argument in known.items():
        value = argument.default if given.get(name) is None else given[name]
        if value is not None:
            values[name] = argument.convert(value)
        elif argument.required:
            raise UsageError(f"The argument --{name} is required. {argument.description}".strip())
    return values


def as_text(value: Any) -> str:
    """Return a string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _convert(kind: str, value: Any, item_types: tuple[str, ...] = ()) -> Any:
    """Return the value in the named JSON type, or raise `ValueError`."""
    if kind == "array":
        items = value if isinstance(value, list) else [value]
        if item_types[0] == "array":  # an option gives an inner array as JSON
            items = [json.loads(item) if isinstance(item, str) else item for item in items]
        return [_convert(item_types[0], item, item_types[1:]) for item in items]
    text = as_text(value)
    converted: Any = None
    if kind == "string" and not isinstance(value, list | dict) and "\0" not in text:
        converted = text
    elif kind == "boolean":
        converted = parse_boolean(text)
    elif kind in ("integer", "number") and re.fullmatch(r"[+-]?[0-9]+", text):
        converted = int(text)
    elif kind == "number" and math.isfinite(float(text)):
        converted = float(text)
    elif kind == "object" and isinstance(json.loads(text), dict):
        converted = json.loads(text)
    if converted is None:
        raise ValueError(value)
    return converted
