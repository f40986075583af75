"""What model APIs want of a tool's definition: its shape, its name and their limits."""

import re
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any

Schema = dict[str, Any]
Definition = dict[str, Any]

MAX_TOOL_NAME = 64

MAX_TOOLS = 128
_ARGUMENT_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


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


def unique_name(wanted: str, taken: set[str], salt: str = "") -> str:
    """Return a name that every API accepts and that is not taken, and add it to `taken`."""
    name = plain = re.sub(r"[^A-Za-z0-9_-]+", "_", wanted).strip("_")
    while not name or name in taken or len(name) > MAX_TOOL_NAME:
        salt = sha256(f"{wanted}{salt}".encode(errors="replace")).hexdigest()
        name = f"{plain[: MAX_TOOL_NAME - 9] or 'tool'}_{salt[:8]}"
    taken.add(name)
    return name


def refused_arguments(names: Iterable[str]) -> list[str]:
    """Return a sentence for each argument whose name an API would refuse."""
    return [
        f"Anthropic's API refuses the argument name {name!r}: it takes 1 to 64 of A-Za-z0-9_.-"
        for name in names
        if not _ARGUMENT_NAME.fullmatch(name)
    ]


def too_many(count: int) -> str | None:
    """Return a sentence if an API would refuse this many tools in one request."""
    if count <= MAX_TOOLS:
        return None
    return f"There are {count} tools, and OpenAI's API refuses more than {MAX_TOOLS}."
