"""`sks new`: creates a skill from scratch, from a Markdown file, or from a script."""

import os
import stat
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sks.author import tags
from sks.author.draft import Draft, MainFile
from sks.author.new_script import build_script
from sks.author.new_skill_md import build_skill_md
from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.changes.plan import Plan
from sks.install.state import linked_skills, receipts
from sks.install.state.agent_symlinks import LinkTargets, filter_creatable
from sks.install.state.store import Store
from sks.library import Library, lookup
from sks.skills import header
from sks.skills.skill import is_markdown

_FALLBACK_NAME = "imported-skill"


class CreatedSkill(NamedTuple):
    name: str
    path: str
    """The path of the skill's main file."""
    categories: list[str]
    links: list[str]


def create_skill(
    plan: Plan,
    library: Library,
    draft: Draft,
    *,
    local: bool = False,
    agents: Sequence[str] = (),
    no_agents: bool = False,
) -> CreatedSkill:
    """Create a skill in the user's folder or, if `local`, in the project's.

    It is linked into `agents` and, unless `no_agents`, into the agents that `setup` configured.
    """
    store = Store.for_scope(library.project, local)
    if draft.is_script and (agents or draft.folders):
        raise UsageError(
            Message(
                "A script can't have its own folders or be linked into an agent. Create a "
                "SKILL.md instead."
            )
        )
    if draft.language and draft.from_file and is_markdown(draft.from_file):
        raise UsageError(
            Message("--lang creates a script, so it can't be used with a Markdown file.")
        )
    main = _build_main_file(library, draft)
    if draft.is_script:
        path = target = store.validate_new_skill_path(*draft.categories, main.file_name)
    else:
        target = store.validate_new_skill_path(*draft.categories, main.skill_name)
        path = os.path.join(target, main.file_name)
    found = _require_indexable_header(library, main.data, path)
    _require_name_free(library, store, main.skill_name, target)
    link_targets = LinkTargets(store, library.notify, no_agents or draft.is_script)
    links = store.find_missing_symlinks(
        link_targets.choose_agents_for_skill(target, list(agents), found.disabled), target
    )
    links = filter_creatable(plan, links, library.notify)

    receipts.delete(plan, target)  # left over if an installed skill was deleted by hand
    plan.create(
        path, main.data, _choose_new_file_mode(draft.from_file, 0o755 if draft.is_script else None)
    )
    for folder in draft.folders:
        plan.make_folder(os.path.join(target, folder))
    linked_skills.add_symlinks(plan, store, dict.fromkeys(links, target), library.notify)
    return CreatedSkill(main.skill_name, path, draft.categories, links)


def _build_main_file(library: Library, draft: Draft) -> MainFile:
    draft = replace(draft, tags=tags.validate_new_tags(library, current=[], wanted=draft.tags))
    original = None
    if draft.from_file:
        original = textfile.read_bytes(draft.from_file, library.config().max_file_size)
    if draft.is_script:
        return build_script(draft, original)
    return build_skill_md(draft, original)


def _require_indexable_header(library: Library, data: bytes, path: str) -> header.Header:
    found, _ = header.parse_header(textfile.decode(data), path)
    if found is None or len(data) > library.config().max_file_size:
        message = Message("The skill would be too large to index, or is not text.")
        raise UsageError(message, "invalid_description")
    return found


def _require_name_free(library: Library, store: Store, name: str, target: str) -> None:
    """Raise if the path is taken, or the store has a skill of this name in any category."""
    same_name = lookup.find_by_name(library.without_notices().skills(), name)
    taken = [skill.path for skill in same_name if skill.root == store.folder]
    if os.path.lexists(target):
        taken = [target]
    if taken:
        raise SksError(
            Message("{taken} already exists. Choose another name.", taken=taken[0]), "skill_exists"
        )


def _choose_new_file_mode(from_file: str | None, default: int | None) -> int | None:
    """A copy keeps its original's permissions, and is writable by its owner."""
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
) -> CreatedSkill:
    """Create a skill from the content of a Markdown file, as uploaded in a browser.

    The default name comes from its header, or else from the file name.
    """
    if not is_markdown(file_name) or os.path.basename(file_name) != file_name or "\0" in file_name:
        raise UsageError(Message("Choose a Markdown file, whose name ends in .md."), "invalid_path")
    limit = library.config().max_file_size
    if len(data) > limit:
        raise SksError(
            Message(
                "{file_name} is larger than max_file_size ({limit:,} bytes).",
                file_name=file_name,
                limit=limit,
            ),
            "too_large",
        )
    if not data.strip():
        raise UsageError(
            Message("{file_name} is empty. Choose another file.", file_name=file_name),
            "invalid_description",
        )
    with tempfile.TemporaryDirectory() as scratch:
        # A SKILL.md whose header has no name is named after its folder.
        from_file = Path(scratch, _FALLBACK_NAME, file_name)
        from_file.parent.mkdir()
        from_file.write_bytes(data)
        return create_skill(plan, library, Draft(name, from_file=str(from_file)), local=local)
