"""Makes new skills: from nothing, from a Markdown file, or from a script."""

import os
import stat
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sks.author import tags
from sks.author.draft import Draft, MainFile, markdown_file, script_file
from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.library import Library, lookup
from sks.skills import header
from sks.skills.skill import is_markdown
from sks.storage import receipts
from sks.storage.links import SetUpAgents
from sks.storage.plan import Plan
from sks.storage.store import Store

_FALLBACK_NAME = "imported-skill"


class Created(NamedTuple):
    name: str
    path: str
    """The path of the skill's main file."""
    categories: list[str]
    links: list[str]


def create(
    plan: Plan,
    library: Library,
    draft: Draft,
    *,
    local: bool = False,
    agents: Sequence[str] = (),
    no_agents: bool = False,
) -> Created:
    """Make a skill in the user's own folder or, if `local`, in the project's.

    It is linked into the `agents` and, unless `no_agents`, into those that have been set up.
    """
    store = Store.of(library.project, local)
    if draft.is_script and (agents or draft.folders):
        raise UsageError("Only a SKILL.md can have folders of its own, or be given to an agent.")
    if draft.language and draft.from_file and is_markdown(draft.from_file):
        raise UsageError("--lang makes a script, so it can't go with a Markdown file.")
    main = _compose(library, draft)
    if draft.is_script:
        path = target = store.place_for_new(*draft.categories, main.file_name)
    else:
        target = store.place_for_new(*draft.categories, main.skill_name)
        path = os.path.join(target, main.file_name)
    found = _indexable_header(library, main.data, path)
    _require_free(library, store, main.skill_name, target)
    set_up = SetUpAgents(store, library.notify, no_agents or draft.is_script)
    links = store.missing_links(set_up.for_skill(target, list(agents), found.disabled), target)

    receipts.drop(plan, target)  # one from a skill that was deleted by hand would claim the new one
    plan.create(path, main.data, _mode(draft.from_file, 0o755 if draft.is_script else None))
    for folder in draft.folders:
        plan.make_folder(os.path.join(target, folder))
    for link in links:
        store.link(plan, link, target)
    return Created(main.skill_name, path, draft.categories, links)


def _compose(library: Library, draft: Draft) -> MainFile:
    draft = replace(draft, tags=tags.new_tags(library, own=[], wanted=draft.tags))
    original = None
    if draft.from_file:
        original = textfile.read_bytes(draft.from_file, library.config().max_file_size)
    if draft.is_script:
        return script_file(draft, original)
    return markdown_file(draft, original)


def _indexable_header(library: Library, data: bytes, path: str) -> header.Header:
    found, _ = header.read(textfile.decode(data), path)
    if found is None or len(data) > library.config().max_file_size:
        message = "The skill would be too large to index, or is not text."
        raise UsageError(message, "invalid_description")
    return found


def _require_free(library: Library, store: Store, name: str, target: str) -> None:
    """Raise if the path is taken, or the store has a skill of this name in any category."""
    namesakes = lookup.named(library.without_notices().skills(), name)
    taken = [skill.path for skill in namesakes if skill.root == store.folder]
    if os.path.lexists(target):
        taken = [target]
    if taken:
        raise SksError(f"{taken[0]} already exists. Choose another name.", "skill_exists")


def _mode(from_file: str | None, default: int | None) -> int | None:
    """Return the new file's mode. A copy is as private as its original, but can be written."""
    if not from_file:
        return default
    return (os.stat(from_file).st_mode & 0o777) | stat.S_IWUSR


def import_markdown(
    plan: Plan,
    library: Library,
    file_name: str,
    data: bytes,
    *,
    name: str = "",
    local: bool = False,
) -> Created:
    """Make a skill of a Markdown file that is given by its content, as a browser gives it.

    Without a `name`, the skill has that of its header or else of the file.
    """
    if not is_markdown(file_name) or os.path.basename(file_name) != file_name or "\0" in file_name:
        raise UsageError("Choose a Markdown file, whose name ends in .md.", "invalid_path")
    limit = library.config().max_file_size
    if len(data) > limit:
        raise SksError(f"{file_name} is over max_file_size, {limit:,} bytes.", "too_large")
    if not data.strip():
        raise UsageError(f"{file_name} is empty. Choose another file.", "invalid_description")
    with tempfile.TemporaryDirectory() as scratch:
        # A SKILL.md whose header has no name is named after its folder.
        from_file = Path(scratch, _FALLBACK_NAME, file_name)
        from_file.parent.mkdir()
        from_file.write_bytes(data)
        return create(plan, library, Draft(name, from_file=str(from_file)), local=local)
