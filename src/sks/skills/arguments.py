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
    """As the header wrote it, or None."""

    def convert(self, value: Any) -> Any:
        """The value in this argument's type, from text or from JSON."""
        try:
            converted = _convert(self.type, value)
        except (ValueError, RecursionError):
            article = "an" if self.type[0] in "aeiou" else "a"
            raise UsageError(f"{self.name} must be {article} {self.type}, not {value!r}.") from None
        given = converted if isinstance(converted, list) else [converted]
        if self.choices and not all(as_text(item) in self.choices for item in given):
            raise UsageError(
                f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}."
            )
        return converted

    def schema(self) -> dict[str, Any]:
        found: dict[str, Any] = {"type": self.type}
        if self.description:
            found["description"] = self.description
        if self.type == "array":
            found["items"] = {"type": "string"} | ({"enum": self.choices} if self.choices else {})
        elif self.choices:
            found["enum"] = [_convert(self.type, choice) for choice in self.choices]
        if self.default is not None:
            found["default"] = self.convert(self.default)
        return found


def declared(header: Header) -> tuple[list[Argument], list[str]]:
    """The arguments, and what is wrong with how they are declared. A flawed part is left out."""
    raw = header.values.get("args") or {}
    if isinstance(raw, list):  # names, or maps that each have a name
        items = [item if isinstance(item, dict) else {"name": item} for item in raw]
        raw = {str(item.get("name")): item for item in items}
    if not isinstance(raw, dict):
        return [], ["args must map each argument's name to its type and description."]
    found, flaws = [], []
    for name, spec in raw.items():
        if not _NAME.fullmatch(name):
            flaws.append(f"{name!r} can't be the name of an argument.")
            continue
        if not isinstance(spec, dict):
            spec = {"type" if str(spec).lower() in _SPELLINGS else "description": spec}
        spec = {key.lower(): value for key, value in spec.items()}
        kind = _SPELLINGS.get(str(spec.get("type", "")).lower())
        if kind is None:
            flaws.append(f"The type of {name} must be one of {', '.join(_TYPES)}.")
        if "required" in spec and parse_boolean(spec["required"]) is None:
            flaws.append(f"required must be true or false for {name}.")
        choices = spec.get("enum") or spec.get("choices")
        default = None if spec.get("default") in ("", "~", "null") else spec.get("default")
        argument = Argument(
            name,
            kind or "string",
            str(spec.get("description", "")).strip(),
            bool(parse_boolean(spec.get("required"))),
            list(dict.fromkeys(map(str, choices))) if isinstance(choices, list) else [],
            default,
        )
        try:
            argument.schema()
        except (UsageError, ValueError):
            flaws.append(f"The default or the choices of {name} don't fit its type.")
            argument = argument._replace(default=None, choices=[])
        found.append(argument)
    return found, flaws


def json_schema(arguments: list[Argument]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {it.name: it.schema() for it in arguments},
        "required": [it.name for it in arguments if it.required and it.default is None],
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
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _convert(kind: str, value: Any) -> Any:
    if kind == "array":
        return [_convert("string", it) for it in (value if isinstance(value, list) else [value])]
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
