"""The shape in which each model API takes a tool's definition."""

from collections.abc import Callable
from typing import Any

Schema = dict[str, Any]
Definition = dict[str, Any]


def _for_openai(name: str, description: str, schema: Schema) -> Definition:
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


def _for_anthropic(name: str, description: str, schema: Schema) -> Definition:
    return {"name": name, "description": description, "input_schema": schema}


def _for_mcp(name: str, description: str, schema: Schema) -> Definition:
    return {"name": name, "description": description, "inputSchema": schema}


SHAPES: dict[str, Callable[[str, str, Schema], Definition]] = {
    "openai": _for_openai,
    "anthropic": _for_anthropic,
    "mcp": _for_mcp,
}
