"""Decides what belongs to a skill alone, and moves just that to the trash."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sks.base import places
from sks.base.errors import SksError
from sks.base.paths import is_inside, lineage
from sks.library import Library
from sks.skills.config import Config
from sks.skills.scan import read
from sks.skills.scan.ignore import pruned_by_name
from sks.skills.skill import Skill
from sks.storage import adoptions, jobs, shelf, steps, trash, writing


class Removal(NamedTuple):
    name: str
    skill: Skill | None
    """None for a link that leads nowhere."""
    path: str
    kind: str
    """`link`, `folder` or `file`."""
    links: list[str]
    """Links to `path`, which would be left dangling."""

    def describe(self) -> str:
        what = {
            "link": f"the link {self.path} (what it points to stays)",
            "folder": f"the folder {self.path}, with all that is in it",
            "file": f"the file {self.path}",
        }[self.kind]
        return what + "".join(f", and the link {link}" for link in self.links)


def plan_for(library: Library, reference: str) -> Removal:
    """The skill with this name or path or, failing that, such a link whose target is gone."""
    try:
        return plan(library, library.only(reference))
    except SksError as error:
        if error.code != "skill_not_found":
            raise
        links = shelf.links_in_skill_folders(library.project)
        gone = [it for it in links if not os.path.exists(it)]
        named = [
            it
            for it in gone
            if reference == os.path.basename(it) or os.path.abspath(reference) == it
        ]
        if not named:
            raise
    return Removal(os.path.basename(named[0]), None, named[0], "link", named[1:])


def plan(library: Library, skill: Skill) -> Removal:
    config = library.config()
    folder = skill.folder or os.path.dirname(skill.path)
    if link := _link_on_the_way(config, skill):
        if link not in (skill.path, skill.folder):
            raise SksError(
                f"{skill.path} is reached through the link {link}, and sks removes nothing through "
                f"a link. Remove that link, or name the real file: {os.path.realpath(skill.path)}",
                "not_deletable",
            )
        path, kind = link, "link"
    elif found := shelf.installed(library.project, skill.path):
        came_with = found[0].lock().skills[found[1]].files
        for other in _other_skills(folder, skill, config.max_file_size):
            if os.path.relpath(other, folder).replace(os.sep, "/") not in came_with:
                raise SksError(
                    f"Its folder also holds {other}. Move that out first.", "not_deletable"
                )
        path, kind = folder, "folder"
    elif _owns_folder(config, skill):
        path, kind = folder, "folder"
    else:
        path, kind = skill.path, "file"
    links = [
        it for it in shelf.links_in_skill_folders(library.project) if shelf.points_to(it, path)
    ]
    return Removal(skill.name, skill, path, kind, links)


def remove(library: Library, planned: Removal, command: Sequence[str] = ()) -> None:
    """Carry out a plan, unless things changed while it was being confirmed."""
    with writing.exclusively():
        skill = planned.skill
        if not os.path.lexists(planned.path) or (skill and plan(library, skill) != planned):
            raise SksError(
                f"{planned.path} changed meanwhile. Nothing was removed.", "delete_failed"
            )
        record = trash.Trashed(name=planned.name, paths=[planned.path, *planned.links])
        forgetting: list[steps.Step] = []
        found = skill and planned.kind == "folder" and shelf.installed(library.project, skill.path)
        if found:
            home, name = found
            entry = home.lock().skills[name]
            record.note_installed(home, entry)
            forgetting.append(steps.SetEntry(project=home.project, name=name, old=entry))
            forgetting.append(steps.SetReceipt(folder=planned.path))
        if adopted := adoptions.at(planned.path):
            record.adoptions = adopted
            forgetting.append(steps.SetAdoptions(drop=adopted))
        jobs.run([steps.Trash(folder=trash.new_place(record), record=record), *forgetting], command)


def _other_skills(folder: str, skill: Skill, max_size: int) -> Iterator[str]:
    """Looks at the disk, since the index does not know ignored or broken skills."""
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not pruned_by_name(name)]
        linked = [os.path.join(name, "SKILL.md") for name in subfolders]
        for path in (os.path.join(parent, name) for name in names + linked):
            if os.path.isfile(path) and not os.path.samefile(path, skill.path):
                reading = read.read(path, max_size)
                if reading.header or reading.problems:
                    yield path


def _link_on_the_way(config: Config, skill: Skill) -> str | None:
    """The first link between the root and the file. Only sks's own root may itself be one."""
    root = config.root_of(skill.path)
    top = root.path if root else skill.folder or skill.path
    if root and root.scope == "project" and config.project and is_inside(top, config.project):
        top = next((it for it in lineage(top) if os.path.dirname(it) == config.project), top)
    steps = [step for step in reversed(lineage(skill.path)) if is_inside(step, top)]
    return next((it for it in steps if it != places.own_skills() and os.path.islink(it)), None)


def _owns_folder(config: Config, skill: Skill) -> bool:
    if skill.folder is None:
        return False
    real = os.path.realpath(skill.folder)
    shared = [root.path for root in config.candidate_roots()]
    shared += [config.project or places.home(), places.home(), places.data_dir()]
    if any(is_inside(os.path.realpath(path), real) for path in shared):
        return False
    # Outside the library, a SKILL.md may just lie in some folder, such as Downloads.
    if not config.root_of(skill.path) and os.path.basename(skill.folder) != skill.name:
        return False
    return not any(_other_skills(skill.folder, skill, config.max_file_size))
