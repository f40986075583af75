"""A function as a tool for a model, described by its signature and its docstring."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from sks.base.errors import UsageError

_MAX_CAUSES = 5
_NEEDLESS_KEYS = ("title", "$defs", "additionalProperties")


class Tool:
    """A function that a model can call with JSON arguments."""

    def __init__(self, function: Callable[..., Any], name: str = "", description: str = "") -> None:
        self.function = function
        self.name = name or function.__name__
        self.description = description or " ".join((function.__doc__ or "").split())
        hints = get_type_hints(function, include_extras=True)
        self.returns: Any = hints.get("return")
        self._model = _arguments_model(self.name, inspect.signature(function), hints)
        self.schema: dict[str, Any] = lean_schema(self._model.model_json_schema())

    def checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments as the function takes them, or raise if they don't fit it."""
        # Models often send null for what they mean to leave out.
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            return dict(self._model.model_validate(given))
        except ValidationError as error:
            takes = ", ".join(self._model.model_fields)
            message = f"Invalid arguments: {_causes(error)}. {self.name} takes {takes}."
            raise UsageError(message, "invalid_arguments") from None

    async def call(self, arguments: dict[str, Any]) -> Any:
        """Call the function. One that blocks runs in a thread, so that other calls go on."""
        values = self.checked(arguments)
        if inspect.iscoroutinefunction(self.function):
            return await self.function(**values)
        return await asyncio.to_thread(self.function, **values)


def lean_schema(schema: Any, definitions: dict[str, Any] | None = None) -> Any:
    """Return the schema without titles, references or null choices, which only cost tokens."""
    if isinstance(schema, list):
        return [lean_schema(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    definitions = definitions or schema.get("$defs", {})
    if "$ref" in schema:
        return lean_schema(definitions[schema["$ref"].removeprefix("#/$defs/")], definitions)
    choices = [choice for choice in schema.get("anyOf", []) if choice != {"type": "null"}]
    if len(choices) == 1:
        rest = {key: value for key, value in schema.items() if key != "anyOf"}
        return lean_schema(rest | choices[0], definitions)
    lean = {}
    for key, value in schema.items():
        is_empty_default = key == "default" and not value
        if key == "properties":
            lean[key] = {name: lean_schema(inner, definitions) for name, inner in value.items()}
        elif key not in _NEEDLESS_KEYS and not is_empty_default:
            lean[key] = lean_schema(value, definitions)
    return lean


def _arguments_model(
    tool_name: str, signature: inspect.Signature, hints: dict[str, Any]
) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, parameter in signature.parameters.items():
        is_required = parameter.default is parameter.empty
        fields[name] = (hints[name], ... if is_required else parameter.default)
    return create_model(tool_name, __config__=ConfigDict(extra="forbid"), **fields)


def _causes(error: ValidationError) -> str:
    causes = []
    for flaw in error.errors()[:_MAX_CAUSES]:
        place = ".".join(map(str, flaw["loc"]))
        causes.append(f"{place}: {flaw['msg']}")
    return "; ".join(causes)
