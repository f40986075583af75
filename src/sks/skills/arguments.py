"""The `args` in a script's header: parsing, JSON Schema, and validation of values."""

import json
import math
import re
from typing import Any, NamedTuple

from sks.base.errors import UsageError
from sks.base.message import Message, join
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
    """The default as written in the header, or None."""
    item_types: tuple[str, ...] = ("string",)
    """For an array, the type of its items, followed by their items' type if they are arrays."""

    @property
    def full_type(self) -> str:
        """The type in words, such as "array of integer". An array of strings is just "array"."""
        if self.type != "array" or self.item_types == ("string",):
            return self.type
        return " of ".join((self.type, *self.item_types))

    def convert(self, value: Any) -> Any:
        """Convert a string or JSON value to this argument's type, or raise `UsageError`."""
        try:
            converted = _convert_to_json_type(self.type, value, self.item_types)
        except (ValueError, RecursionError):
            article = "an" if self.type[0] in "aeiou" else "a"
            raise UsageError(
                Message(
                    "{name} must be {article} {full_type}, not {value!r}.",
                    name=self.name,
                    article=article,
                    full_type=self.full_type,
                    value=value,
                )
            ) from None
        given = converted if isinstance(converted, list) else [converted]
        if self.choices and not all(to_string(item) in self.choices for item in given):
            choices = ", ".join(self.choices)
            raise UsageError(
                Message(
                    "{name} must be one of {choices}, not {value!r}.",
                    name=self.name,
                    choices=choices,
                    value=value,
                )
            )
        return converted

    def schema(self) -> dict[str, Any]:
        found: dict[str, Any] = {"type": self.type}
        if self.description:
            found["description"] = self.description
        if self.type == "array":
            found["items"] = _build_item_schema(self.item_types, self.choices)
        elif self.choices:
            found["enum"] = [_convert_to_json_type(self.type, choice) for choice in self.choices]
        if self.default is not None:
            found["default"] = self.convert(self.default)
        return found


class DeclaredArguments(NamedTuple):
    arguments: list[Argument]
    errors: list[Message]


def parse_declared(header: Header) -> DeclaredArguments:
    """Parse a header's `args`. Invalid parts are reported and skipped."""
    specs = header.values.get("args") or {}
    if isinstance(specs, list):  # names, or maps that each have a name
        items = [item if isinstance(item, dict) else {"name": item} for item in specs]
        specs = {str(item.get("name")): item for item in items}
    if not isinstance(specs, dict):
        return DeclaredArguments(
            [], [Message("args must map each argument's name to its type and description.")]
        )
    found = DeclaredArguments(arguments=[], errors=[])
    for name, spec in specs.items():
        if _NAME.fullmatch(name):
            argument, errors = _parse_argument(name, _normalize_spec(spec))
            found.arguments.append(argument)
            found.errors.extend(errors)
        else:
            found.errors.append(Message("{name!r} is not a valid argument name.", name=name))
    return found


def _normalize_spec(spec: Any) -> dict[str, Any]:
    """Lower-case a declaration's keys. A bare value is a type or, failing that, a description."""
    if isinstance(spec, dict):
        return {key.lower(): value for key, value in spec.items()}
    if str(spec).lower() in _SPELLINGS:
        return {"type": spec}
    return {"description": spec}


def _parse_argument(name: str, spec: dict[str, Any]) -> tuple[Argument, list[Message]]:
    errors = []
    types = _parse_types(spec)
    if None in types:
        subject = name if types[0] is None else Message("the items of {name}", name=name)
        errors.append(
            Message(
                "The type of {subject} must be one of {types}.",
                subject=subject,
                types=", ".join(_TYPES),
            )
        )
    kind, *item_types = (found or "string" for found in types)
    required = parse_boolean(spec.get("required", "false"))
    if required is None:
        errors.append(Message("required must be true or false for {name}.", name=name))
    choices = spec.get("enum") or spec.get("choices") or _get_choices_of_items(spec)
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
        errors.append(Message("The default or choices of {name} don't match its type.", name=name))
        argument = argument._replace(default=None, choices=[])
    return argument, errors


def _parse_types(spec: dict[str, Any]) -> list[str | None]:
    """Return the declared type, followed by the item types of an array. None is unknown."""
    types: list[str | None] = []
    while len(types) < _MAX_NESTING:
        spelling = str(spec.get("type", "")).lower()
        items: Any = spec.get("items") or {}
        if short := _ARRAY_OF.fullmatch(spelling):
            spelling, items = "array", "".join(short.groups(""))
        types.append(_SPELLINGS.get(spelling))
        if types[-1] != "array":
            return types
        spec = _normalize_spec(items) if isinstance(items, dict) else {"type": items}
    return [*types, None]


def _get_choices_of_items(spec: dict[str, Any]) -> Any:
    items = _normalize_spec(spec.get("items"))
    return items.get("enum") or items.get("choices")


def _build_item_schema(types: tuple[str, ...], choices: list[str]) -> dict[str, Any]:
    kind = types[0]
    found: dict[str, Any] = {"type": kind}
    if kind == "array":
        found["items"] = _build_item_schema(types[1:], [])
    elif choices:
        found["enum"] = [_convert_to_json_type(kind, choice) for choice in choices]
    return found


def to_json_schema(arguments: list[Argument]) -> dict[str, Any]:
    without_default = [argument for argument in arguments if argument.default is None]
    return {
        "type": "object",
        "properties": {argument.name: argument.schema() for argument in arguments},
        "required": [argument.name for argument in without_default if argument.required],
        "additionalProperties": False,
    }


def bind_values(arguments: list[Argument], given: dict[str, Any]) -> dict[str, Any]:
    """Validate the given values, and fill in defaults."""
    known = {argument.name: argument for argument in arguments}
    if unknown := [name for name in given if name not in known]:
        name = unknown[0]
        hint = did_you_mean(name, known) or Message(
            " It takes: {known}.", known=", ".join(known) or "no arguments"
        )
        raise UsageError(Message("The skill has no argument {name!r}.{hint}", name=name, hint=hint))
    values = {}
    for name, argument in known.items():
        value = argument.default if given.get(name) is None else given[name]
        if value is not None:
            values[name] = argument.convert(value)
        elif argument.required:
            raise UsageError(
                join(
                    [Message("The argument --{name} is required.", name=name), argument.description]
                )
            )
    return values


def to_string(value: Any) -> str:
    """Return a string unchanged, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _convert_to_json_type(kind: str, value: Any, item_types: tuple[str, ...] = ()) -> Any:
    """Convert to the named JSON type, or raise `ValueError`."""
    if kind == "array":
        items = value if isinstance(value, list) else [value]
        if item_types[0] == "array":  # an option gives an inner array as JSON
            items = [json.loads(item) if isinstance(item, str) else item for item in items]
        return [_convert_to_json_type(item_types[0], item, item_types[1:]) for item in items]
    text = to_string(value)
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
