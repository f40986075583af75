"""`sks link`: symlinks a folder's skills into the library, so that edits apply immediately."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.paths import expand_typed_path, is_inside, is_symlink_to, looks_like_path
from sks.changes.plan import Plan
from sks.config.trust import Grant
from sks.install import choose_skills, lock_trust
from sks.install.source.contents import SourceContents
from sks.install.source.selecting import Candidate
from sks.install.state import linked_skills
from sks.install.state.agent_symlinks import LinkTargets, filter_creatable
from sks.install.state.store import Store
from sks.library import Library, lookup
from sks.skills.scan import read
from sks.skills.scan.headerless_scripts import make_headerless_scripts_hint
from sks.skills.skill import is_skill_md


class LinkedSkill(NamedTuple):
    name: str
    link: str
    target: str
    new: bool


class LinkResult(NamedTuple):
    skills: list[LinkedSkill]
    in_agents: list[str]
    """The new symlinks in agents' folders."""


def link_skills(
    plan: Plan,
    library: Library,
    folder: str,
    *,
    local: bool = False,
    agents: Sequence[str] = (),
    no_agents: bool = False,
) -> LinkResult:
    """Link each skill in the folder. A folder that is linked into a project is trusted there."""
    store = Store.for_scope(library.project, local)
    candidates = _find_linkable_skills(library, store, folder)
    link_targets = LinkTargets(store, library.notify, no_agents)
    if project := store.project:
        outside = [
            candidate.install_path
            for candidate in candidates
            if not is_inside(candidate.install_path, project)
        ]
        lock_trust.add_grant(plan, project, Grant(paths=outside))
    skills: dict[str, LinkedSkill] = {}
    in_agents: dict[str, str] = {}
    for candidate in candidates:
        skill = _plan_link(store, candidate, skills)
        skills[skill.link] = skill
        if skill.new:
            store.add_symlink(plan, skill.link, skill.target)
        wanted = link_targets.choose_agents_for_candidate(candidate, skill.link, list(agents))
        missing = store.find_missing_symlinks(wanted, skill.link)
        in_agents |= dict.fromkeys(filter_creatable(plan, missing, library.notify), skill.link)
    linked_skills.add_symlinks(plan, store, in_agents, library.notify)
    return LinkResult(list(skills.values()), list(in_agents))


def is_folder_to_link(library: Library, reference: str, local: bool) -> bool:
    """Return False for a name, or for the path of a skill in a store or an agent's folder."""
    path = expand_typed_path(reference)
    root = library.config().find_root_containing(path)
    is_in_library = (
        root is not None and root.owner != "config" and (root.scope == "project") == local
    )
    if is_in_library and (is_skill_md(path) or read.find_skill_md(path)):
        return False
    if lookup.is_skill_name(library, reference):
        return False
    return os.path.lexists(path) or looks_like_path(reference) or lookup.has_separator(reference)


def _find_linkable_skills(library: Library, store: Store, folder: str) -> list[Candidate]:
    """Return the folder's skills, except those that are already inside the store."""
    folder = os.path.realpath(expand_typed_path(folder))
    store_folder = os.path.realpath(store.folder)
    if not os.path.isdir(folder):
        raise UsageError(Message("{folder} is not a folder.", folder=folder), "path_not_found")
    if is_inside(folder, store_folder):
        raise SksError(
            Message(
                "{folder} is already inside {store_folder}.",
                folder=folder,
                store_folder=store.folder,
            ),
            "overlap",
        )
    if hint := make_headerless_scripts_hint(library.config(), [folder]):
        library.notify(hint)
    contents = SourceContents(folder, folder, library.config().max_file_size)
    chosen = choose_skills.select_and_report(library, contents, contents.candidates, [])
    return [
        candidate for candidate in chosen if not is_inside(candidate.install_path, store_folder)
    ]


def _plan_link(store: Store, candidate: Candidate, planned: dict[str, LinkedSkill]) -> LinkedSkill:
    """Raise if the symlink's path is taken, or already in `planned`."""
    name = candidate.folder_name
    if not candidate.is_folder:
        _, extension = os.path.splitext(candidate.install_path)
        name += extension
    path = store.skill_path(name)
    is_new = not is_symlink_to(path, candidate.install_path)
    if path in planned or (is_new and os.path.exists(path)):
        raise SksError(
            Message("{path} already exists, so nothing was linked.", path=path), "skill_exists"
        )
    return LinkedSkill(candidate.name, path, candidate.install_path, is_new)
