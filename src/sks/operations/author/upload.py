"""Makes a skill of a Markdown file that is given by its content, as a browser gives it."""

import os
import tempfile
from pathlib import Path

from sks.base.errors import SksError, UsageError
from sks.library import Library
from sks.operations.author.create import Created, create
from sks.operations.author.draft import Draft
from sks.skills.skill import is_markdown
from sks.storage.plan import Plan

_FALLBACK_NAME = "imported-skill"


def import_markdown(
    plan: Plan,
    library: Library,
    file_name: str,
    data: bytes,
    *,
    name: str = "",
    local: bool = False,
) -> Created:
    """Import the file. Without a `name`, the skill has that of its header or else of the file."""
    if not is_markdown(file_name) or os.path.basename(file_name) != file_name or "\0" in file_name:
        raise UsageError("Choose a Markdown file, whose name ends in .md.", "invalid_path")
    limit = library.config().max_file_size
    if len(data) > limit:
        raise SksError(f"{file_name} is over max_file_size, {limit:,} bytes.", "too_large")
    if not data.strip():
        raise UsageError(f"{file_name} is empty. Choose another file.", "invalid_description")
    with tempfile.TemporaryDirectory() as scratch:
        # A SKILL.md whose header has no name is named after its folder.
        origin = Path(scratch, _FALLBACK_NAME, file_name)
        origin.parent.mkdir()
        origin.write_bytes(data)
        return create(plan, library, Draft(name, origin=str(origin)), local=local)
