"""What model APIs refuse in a list of tools."""

import re
from collections.abc import Iterable

MAX_TOOLS = 128
_ARGUMENT_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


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
