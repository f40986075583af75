"""`sks rm`: moves a skill to the trash, with the links to it and all that `sks` knows of it."""

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sks.base import places
from sks.base.errors import SksError
from sks.base.paths import is_inside, leads_into, lineage, points_to, relative
from sks.base.walk import files_in
from sks.library import Library
from sks.skills.config import Config
from sks.skills.scan import read
from sks.skills.scan.ignore import pruned_by_name
from sks.skills.skill import Skill
from sks.storage import adoptions, trash
from sks.storage.agent_settings import DisableSwitches
from sks.storage.links import links_in_skill_folders
from sks.storage.plan import Plan, Question
from sks.storage.store import Installed, Store, installed_skill

Kind = Literal["link", "folder", "file"]


class Removal(NamedTuple):
    """What goes to the trash for one skill."""

    name: str
    path: str
    kind: Kind
    links: list[str]
    """Links to `path`, which would be left dangling."""

    def describe(self) -> str:
        """Return a phrase that names all that goes."""
        phrases = {
            "link": f"the link {self.path} (what it points to stays)",
            "folder": f"the folder {self.path}, with all that is in it",
            "file": f"the file {self.path}",
        }
        return phrases[self.kind] + "".join(f", and the link {link}" for link in self.links)


def remove_named(plan: Plan, library: Library, reference: str) -> Removal:
    """Trash the skill with this name or path or, failing that, such a link whose target is gone."""
    try:
        skill = library.find_one(reference)
    except SksError as error:
        dangling = _dangling_links(library, reference) if error.code == "skill_not_found" else []
        if not dangling:
            raise
        first, *others = dangling
        return _trash(plan, library, Removal(os.path.basename(first), first, "link", others))
    return remove(plan, library, skill)


def remove(plan: Plan, library: Library, skill: Skill) -> Removal:
    """Trash the files that are the skill's alone."""
    if not os.path.lexists(skill.path):
        raise SksError(f"{skill.path} is gone.", "skill_not_found")
    owned = _owned_by(library, skill)
    every_link = links_in_skill_folders(library.project)
    links = [link for link in every_link if points_to(link, owned.path)]
    installed = installed_skill(library.project, skill.path) if owned.kind == "folder" else None
    return _trash(plan, library, Removal(skill.name, owned.path, owned.kind, links), installed)


def remove_for_model(plan: Plan, library: Library, skill: Skill) -> Removal:
    """Trash a skill at a model's request. A model may remove only what was authored here."""
    if not _is_authored_here(library, skill):
        message = f"{skill.name} was not authored here. The user can run `sks rm`."
        raise SksError(message, "not_deletable")
    return remove(plan, library, skill)


def _trash(
    plan: Plan, library: Library, removal: Removal, installed: Installed | None = None
) -> Removal:
    plan.require_consent(Question(f"Move {removal.describe()} to the trash?"))
    trash.put_skill(
        plan, DisableSwitches(library), removal.name, [removal.path, *removal.links], installed
    )
    return removal


def _dangling_links(library: Library, reference: str) -> list[str]:
    """Return the links with this name or path whose targets are gone."""
    path = os.path.abspath(reference)
    links = links_in_skill_folders(library.project)
    named = [link for link in links if link == path or os.path.basename(link) == reference]
    return [link for link in named if not os.path.exists(link)]


# Decides which files belong to a skill alone, and which skills are the user's own work.


class Owned(NamedTuple):
    path: str
    kind: Kind


def _owned_by(library: Library, skill: Skill) -> Owned:
    """Return the link, folder or file that is the skill's alone, and so may go with it."""
    config = library.config()
    folder = skill.folder or os.path.dirname(skill.path)
    if link := _link_on_the_way(config, skill):
        if link not in (skill.path, skill.folder):
            message = (
                f"{skill.path} is reached through the link {link}, and sks removes nothing through "
                f"a link. Remove that link, or name the real file: {os.path.realpath(skill.path)}"
            )
            raise SksError(message, "not_deletable")
        return Owned(link, "link")
    if installed := installed_skill(library.project, skill.path):
        for other in _other_skills(folder, skill, config.max_file_size):
            if relative(other, folder) not in installed.entry.files:
                message = f"Its folder also holds {other}. Move that out first."
                raise SksError(message, "not_deletable")
        return Owned(folder, "folder")
    if _owns_folder(config, skill):
        return Owned(folder, "folder")
    return Owned(skill.path, "file")


def _is_authored_here(library: Library, skill: Skill) -> bool:
    """Tell whether the skill is in a store, and was not linked, adopted or installed there."""
    stores = (Store(), Store(library.project))
    home = next((candidate for candidate in stores if candidate.folder == skill.root), None)
    if home is None:
        return False
    parts = relative(skill.path, skill.root).split("/")
    is_linked = os.path.realpath(skill.path) != os.path.join(os.path.realpath(skill.root), *parts)
    if is_linked or any(map(adoptions.at, lineage(skill.path))):
        return False
    return home.entry(parts[0]) is None


def _other_skills(folder: str, skill: Skill, max_size: int) -> Iterator[str]:
    """Yield the main files of the other skills in a folder.

    This looks at the disk, since the index does not know ignored or broken skills.
    """

    def enters(path: str) -> bool:
        return not pruned_by_name(os.path.basename(path)) and not os.path.islink(path)

    for found in files_in(folder, enters):
        for path in (found, os.path.join(found, "SKILL.md")):  # it may be a symlink to a skill
            if os.path.isfile(path) and not os.path.samefile(path, skill.path):
                reading = read.read(path, max_size)
                if reading.header or reading.problems:
                    yield path


def _link_on_the_way(config: Config, skill: Skill) -> str | None:
    """Return the first link between the root and the file. Only sks's own root may be one."""
    top = _top_of(config, skill)
    for path in reversed(lineage(skill.path)):
        if is_inside(path, top) and path != places.own_skills() and os.path.islink(path):
            return path
    return None


def _top_of(config: Config, skill: Skill) -> str:
    """Return the highest path above the skill at which a link counts.

    That is its root or, in a project, the project's folder that holds the root, such as `.claude`.
    """
    root = config.root_of(skill.path)
    if root is None:
        return skill.folder or skill.path
    if root.scope == "project":
        for folder in lineage(root.path):
            if os.path.dirname(folder) == config.project:
                return folder
    return root.path


def _owns_folder(config: Config, skill: Skill) -> bool:
    """Tell whether the skill's folder serves nothing but the skill."""
    if skill.folder is None:
        return False
    real = os.path.realpath(skill.folder)
    shared = [root.path for root in config.candidate_roots()]
    shared += [config.project or places.home(), places.home(), places.data_dir()]
    if any(leads_into(path, real) for path in shared):
        return False
    # Outside the library, a SKILL.md may just lie in some folder, such as Downloads.
    if not config.root_of(skill.path) and os.path.basename(skill.folder) != skill.name:
        return False
    return not any(_other_skills(skill.folder, skill, config.max_file_size))
