"""`sks link`: symlinks a folder's skills into the library, so that edits apply immediately."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.paths import is_inside, is_symlink_to
from sks.changes import trash
from sks.changes.plan import Plan
from sks.changes.trash import TrashEntry
from sks.config.trust import Grant
from sks.install import choose_skills, lock_trust
from sks.install.source.contents import SourceContents
from sks.install.source.selecting import Candidate
from sks.install.state.agent_symlinks import LinkTargets
from sks.install.state.store import Store
from sks.library import Library
from sks.skills.scan.headerless_scripts import make_headerless_scripts_hint


class LinkedSkill(NamedTuple):
    name: str
    link: str
    target: str
    new: bool


class LinkResult(NamedTuple):
    skills: list[LinkedSkill]
    in_agents: list[str]
    """The new symlinks in agents' folders."""

    def record(self) -> dict[str, object]:
        return {"skills": self.skills}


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
    in_agents = []
    for candidate in candidates:
        skill = _plan_link(store, candidate, skills)
        skills[skill.link] = skill
        if skill.new:
            if os.path.islink(skill.link):  # a broken symlink
                trash.move_to_trash(
                    plan, TrashEntry(name=os.path.basename(skill.link), paths=[skill.link])
                )
            store.add_symlink(plan, skill.link, skill.target)
        wanted = link_targets.choose_agents_for_candidate(candidate, skill.link, list(agents))
        for path in store.find_missing_symlinks(wanted, skill.link):
            store.add_symlink(plan, path, skill.link)
            in_agents.append(path)
    return LinkResult(list(skills.values()), in_agents)


def _find_linkable_skills(library: Library, store: Store, folder: str) -> list[Candidate]:
    """Return the folder's skills, except those that are already inside the store."""
    folder = os.path.realpath(os.path.expanduser(folder))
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
