"""Turns a Python function into a model tool, using its signature and docstring."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from sks.base.errors import UsageError
from sks.base.message import Message

_MAX_ERRORS = 5
_OMITTED_KEYS = ("title", "$defs", "additionalProperties")


class Tool:
    """A function that a model can call with JSON arguments."""

    def __init__(self, function: Callable[..., Any], name: str = "", description: str = "") -> None:
        self.function = function
        self.name = name or function.__name__
        self.description = description or " ".join((function.__doc__ or "").split())
        hints = get_type_hints(function, include_extras=True)
        self.returns: Any = hints.get("return")
        self._model = _build_arguments_model(self.name, inspect.signature(function), hints)
        self.schema: dict[str, Any] = simplify_schema(self._model.model_json_schema())

    def validate_arguments(self, arguments: dict[str, Any]) -> dict[str, Any]:
        # Models often send null for what they mean to leave out.
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            return dict(self._model.model_validate(given))
        except ValidationError as error:
            takes = ", ".join(self._model.model_fields)
            message = Message(
                "Invalid arguments: {errors}. {name} takes {takes}.",
                errors=_describe_errors(error),
                name=self.name,
                takes=takes,
            )
            raise UsageError(message, "invalid_arguments") from None

    async def call(self, arguments: dict[str, Any]) -> Any:
        """Call the function. A blocking one runs in a thread."""
        values = self.validate_arguments(arguments)
        if inspect.iscoroutinefunction(self.function):
            return await self.function(**values)
        return await asyncio.to_thread(self.function, **values)


def simplify_schema(schema: Any, definitions: dict[str, Any] | None = None) -> Any:
    """Drop titles, references and null alternatives, which only cost tokens."""
    if isinstance(schema, list):
        return [simplify_schema(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    definitions = definitions or schema.get("$defs", {})
    if "$ref" in schema:
        return simplify_schema(definitions[schema["$ref"].removeprefix("#/$defs/")], definitions)
    choices = [choice for choice in schema.get("anyOf", []) if choice != {"type": "null"}]
    if len(choices) == 1:
        rest = {key: value for key, value in schema.items() if key != "anyOf"}
        return simplify_schema(rest | choices[0], definitions)
    simplified = {}
    for key, value in schema.items():
        is_empty_default = key == "default" and not value
        if key == "properties":
            simplified[key] = {
                name: simplify_schema(inner, definitions) for name, inner in value.items()
            }
        elif key not in _OMITTED_KEYS and not is_empty_default:
            simplified[key] = simplify_schema(value, definitions)
    return simplified


def _build_arguments_model(
    tool_name: str, signature: inspect.Signature, hints: dict[str, Any]
) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, parameter in signature.parameters.items():
        is_required = parameter.default is parameter.empty
        fields[name] = (hints[name], ... if is_required else parameter.default)
    return create_model(tool_name, __config__=ConfigDict(extra="forbid"), **fields)


def _describe_errors(error: ValidationError) -> str:
    causes = []
    for detail in error.errors()[:_MAX_ERRORS]:
        place = ".".join(map(str, detail["loc"]))
        causes.append(f"{place}: {detail['msg']}")
    return "; ".join(causes)
