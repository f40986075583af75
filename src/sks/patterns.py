"""Which gitignore patterns `sks` can use."""

import re

MAX_WILDCARDS = 5


def is_usable(pattern: str) -> bool:
    """Like git, pass over a malformed pattern. Many wildcards could take for ever to match."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern], backend="simple")
    except (ValueError, re.error):
        return False
    return bool(pattern.strip()) and len(re.findall(r"\*+", pattern)) <= MAX_WILDCARDS
