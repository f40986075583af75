"""Reads what a Python script needs from its `# /// script` block (PEP 723)."""

import re
import tomllib
from itertools import takewhile
from typing import NamedTuple

from sks.base.errors import SksError
from sks.operations.run.script import Script


class Needs(NamedTuple):
    dependencies: list[str]
    python: str
    """The versions of Python that it accepts, if it says."""

    def packages(self) -> list[str]:
        """Return the names of the dependencies that no marker limits to some machines."""
        everywhere = [line.strip() for line in self.dependencies if ";" not in line]
        return [re.split(r"[^\w.-]", line)[0] for line in everywhere]


def needs(script: Script) -> Needs:
    try:
        metadata = tomllib.loads(_block(script.text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        message = f"The `# /// script` block of {script.path} is not valid TOML: {error}."
        raise SksError(message, "not_runnable") from None
    dependencies = metadata.get("dependencies", [])
    if not isinstance(dependencies, list):
        raise SksError(f"The dependencies of {script.path} must be a list.", "not_runnable")
    return Needs(list(map(str, dependencies)), str(metadata.get("requires-python", "")))


def _block(text: str) -> str:
    """Return the block without its comment marks. One that is never closed doesn't count."""
    lines = [line.rstrip() for line in text.split("\n")]
    if "# /// script" not in lines:
        return ""
    following = lines[lines.index("# /// script") + 1 :]
    comments = list(takewhile(lambda line: line.startswith("#"), following))
    if "# ///" not in comments:
        return ""
    return "\n".join(line.removeprefix("#") for line in comments[: comments.index("# ///")])
