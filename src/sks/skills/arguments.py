"""The `args` of a script's header: their types, their JSON Schema, and checks of given values."""

import json
import math
import re
from typing import Any, NamedTuple

from sks.base.errors import UsageError
from sks.base.prose import did_you_mean
from sks.formats.booleans import parse_boolean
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
_NAME = re.compile(r"\w[\w.-]{0,63}")


class Argument(NamedTuple):
    name: str
    type: str
    description: str
    required: bool
    choices: list[str]
    default: Any
    """The default as the header wrote it, or None."""

    def convert(self, value: Any) -> Any:
        """Return the value in this argument's type, from text or from JSON."""
        try:
            converted = _convert(self.type, value)
        except (ValueError, RecursionError):
            article = "an" if self.type[0] in "aeiou" else "a"
            raise UsageError(f"{self.name} must be {article} {self.type}, not {value!r}.") from None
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
            found["items"] = {"type": "string"}
            if self.choices:
                found["items"]["enum"] = self.choices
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
    kind = _SPELLINGS.get(str(spec.get("type", "")).lower())
    if kind is None:
        flaws.append(f"The type of {name} must be one of {', '.join(_TYPES)}.")
    required = parse_boolean(spec.get("required", "false"))
    if required is None:
        flaws.append(f"required must be true or false for {name}.")
    choices = spec.get("enum") or spec.get("choices")
    default = spec.get("default")
    argument = Argument(
        name=name,
        type=kind or "string",
        description=str(spec.get("description", "")).strip(),
        required=bool(required),
        choices=list(dict.fromkeys(map(str, choices))) if isinstance(choices, list) else [],
        default=None if default in ("", "~", "null") else default,
    )
    try:
        argument.schema()
    except (UsageError, ValueError):
        flaws.append(f"The default or the choices of {name} don't fit its type.")
        argument = argument._replace(default=None, choices=[])
    return argument, flaws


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


def _convert(kind: str, value: Any) -> Any:
    """Return the value in the named JSON type, or raise `ValueError`."""
    if kind == "array":
        items = value if isinstance(value, list) else [value]
        return [_convert("string", item) for item in items]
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
