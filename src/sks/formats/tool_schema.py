"""A function as a tool for a model, described by its signature and its docstring."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from sks.base.errors import UsageError


class Tool:
    def __init__(self, function: Callable[..., Any], name: str = "", description: str = "") -> None:
        self.function = function
        self.name = name or function.__name__
        self.description = description or " ".join((function.__doc__ or "").split())
        hints = get_type_hints(function, include_extras=True)
        self.returns: Any = hints.get("return")
        fields: dict[str, Any] = {
            key: (hints[key], ... if it.default is it.empty else it.default)
            for key, it in inspect.signature(function).parameters.items()
        }
        self._model: type[BaseModel] = create_model(
            self.name, __config__=ConfigDict(extra="forbid"), **fields
        )
        self.schema: dict[str, Any] = lean_schema(self._model.model_json_schema())

    def checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Models often send null for what they mean to leave out."""
        try:
            return dict(
                self._model.model_validate({k: v for k, v in arguments.items() if v is not None})
            )
        except ValidationError as error:
            causes = "; ".join(
                f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors()[:5]
            )
            takes = ", ".join(self._model.model_fields)
            raise UsageError(
                f"Invalid arguments: {causes}. {self.name} takes {takes}.", "invalid_arguments"
            ) from None

    async def call(self, arguments: dict[str, Any]) -> Any:
        """A blocking function runs in a thread, so that other calls go on meanwhile."""
        values = self.checked(arguments)
        if inspect.iscoroutinefunction(self.function):
            return await self.function(**values)
        return await asyncio.to_thread(self.function, **values)


def lean_schema(schema: Any, definitions: dict[str, Any] | None = None) -> Any:
    """Without titles, references, or null choices: each would cost tokens in every conversation."""
    if isinstance(schema, list):
        return [lean_schema(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    definitions = definitions or schema.get("$defs", {})
    if "$ref" in schema:
        return lean_schema(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    choices = [choice for choice in schema.get("anyOf", []) if choice != {"type": "null"}]
    if len(choices) == 1:
        return lean_schema(
            {key: it for key, it in schema.items() if key != "anyOf"} | choices[0], definitions
        )
    lean = {}
    for key, value in schema.items():
        if key == "properties":
            lean[key] = {name: lean_schema(it, definitions) for name, it in value.items()}
        elif key not in ("title", "$defs", "additionalProperties") and not (
            key == "default" and not value
        ):
            lean[key] = lean_schema(value, definitions)
    return lean
