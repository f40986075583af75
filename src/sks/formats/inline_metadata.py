"""Finds the `# /// script` blocks of PEP 723."""

import re

BLOCK = re.compile(r"^# /// [\w-]+[ \t]*\n(?P<lines>(?:#.*\n)*)# ///[ \t]*$", re.MULTILINE)
"""A block ends at the last `# ///` among the comment lines that follow its start."""


def find_script_block(text: str) -> str:
    """Return the block without its comment markers, or "" if it is missing or unclosed."""
    start = re.search(r"^# /// script[ \t]*$", text, re.MULTILINE)
    block = BLOCK.match(text, start.start()) if start else None
    return re.sub(r"(?m)^# ?", "", block["lines"]) if block else ""
