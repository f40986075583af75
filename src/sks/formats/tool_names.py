"""Names for tools that every model API accepts."""

import re
from hashlib import sha256

MAX_TOOL_NAME = 64


def unique_name(wanted: str, taken: set[str], salt: str = "") -> str:
    """Return a name that every API accepts and that is not taken, and add it to `taken`."""
    name = plain = re.sub(r"[^A-Za-z0-9_-]+", "_", wanted).strip("_")
    while not name or name in taken or len(name) > MAX_TOOL_NAME:
        salt = sha256(f"{wanted}{salt}".encode(errors="replace")).hexdigest()
        name = f"{plain[: MAX_TOOL_NAME - 9] or 'tool'}_{salt[:8]}"
    taken.add(name)
    return name
