"""The shapes and limits of tool definitions in each model API."""

import re
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any

from sks.base.message import Message

Schema = dict[str, Any]
Definition = dict[str, Any]

MAX_TOOL_NAME = 64

MAX_TOOLS = 128
_ARGUMENT_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def _format_for_openai(name: str, description: str, schema: Schema) -> Definition:
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


def _format_for_anthropic(name: str, description: str, schema: Schema) -> Definition:
    return {"name": name, "description": description, "input_schema": schema}


def _format_for_mcp(name: str, description: str, schema: Schema) -> Definition:
    return {"name": name, "description": description, "inputSchema": schema}


TOOL_FORMATS: dict[str, Callable[[str, str, Schema], Definition]] = {
    "openai": _format_for_openai,
    "anthropic": _format_for_anthropic,
    "mcp": _format_for_mcp,
}


def reserve_tool_name(wanted: str, taken: set[str], salt: str = "") -> str:
    """Return an unused name that every API accepts, and add it to `taken`."""
    name = plain = re.sub(r"[^A-Za-z0-9_-]+", "_", wanted).strip("_")
    while not name or name in taken or len(name) > MAX_TOOL_NAME:
        salt = sha256(f"{wanted}{salt}".encode(errors="replace")).hexdigest()
        name = f"{plain[: MAX_TOOL_NAME - 9] or 'tool'}_{salt[:8]}"
    taken.add(name)
    return name


def check_argument_names(names: Iterable[str]) -> list[Message]:
    """Return a warning for each name that an API would reject."""
    return [
        Message(
            "Anthropic's API rejects the argument name {name!r}. Use 1 to 64 of A-Za-z0-9_.-",
            name=name,
        )
        for name in names
        if not _ARGUMENT_NAME.fullmatch(name)
    ]


def check_tool_count(count: int) -> Message | None:
    """Return a warning if an API would reject this many tools in one request."""
    if count <= MAX_TOOLS:
        return None
    return Message(
        "There are {count} tools, and OpenAI's API refuses more than {limit}.",
        count=count,
        limit=MAX_TOOLS,
    )
