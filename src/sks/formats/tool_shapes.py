"""The shape in which each model API takes a tool's definition."""

from collections.abc import Callable
from typing import Any

Definition = dict[str, Any]
SHAPES: dict[str, Callable[[Definition, Definition], Definition]] = {
    "openai": lambda head, schema: {"type": "function", "function": head | {"parameters": schema}},
    "anthropic": lambda head, schema: head | {"input_schema": schema},
    "mcp": lambda head, schema: head | {"inputSchema": schema},
}
