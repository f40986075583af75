"""Reads Claude Code's slash commands. sks doesn't index them, but its budget affects them."""

import os
from contextlib import suppress
from itertools import islice

from sks.agents.agent import Command
from sks.agents.settings import AgentSettings
from sks.base import textfile
from sks.base.errors import SksError
from sks.base.paths import relative_posix_path, resolves_inside
from sks.base.walk import is_generated, walk_files
from sks.skills import header
from sks.skills.scan.walk import points_to_ancestor

_MAX_COMMANDS = 1000
_MAX_DEPTH = 8


def read_folder(
    folder: str, settings: AgentSettings, prefix: str = "", project: str | None = None
) -> list[Command]:
    """Return the commands that a model may invoke. A project's may not be symlinks out of it."""
    settings.record_file_stamp(folder)

    def is_allowed(path: str) -> bool:
        settings.record_file_stamp(path)
        is_shallow = path.removeprefix(folder).count(os.sep) <= _MAX_DEPTH
        return (
            is_shallow
            and not (is_generated(path) or points_to_ancestor(path))
            and (project is None or resolves_inside(path, project))
        )

    commands = []
    for path in islice(walk_files(folder, is_allowed), _MAX_COMMANDS) if is_allowed(folder) else ():
        if os.path.realpath(path).endswith(".md") and is_allowed(path):
            with suppress(SksError):
                # Read it like a SKILL.md, whose description defaults to its first paragraph.
                found, _ = header.parse_header(textfile.read(path), "SKILL.md")
                name = relative_posix_path(path, folder).removesuffix(".md").replace("/", ":")
                if found and found.description and not found.disabled:
                    commands.append(Command(prefix + name, found.description, project is not None))
    return commands
