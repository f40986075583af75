"""Moves a skill to the trash, with the links to it and all that `sks` knows of it."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sks.base.errors import SksError
from sks.library import Library
from sks.operations.author import ownership
from sks.operations.connect import ledger
from sks.skills import additions
from sks.skills.additions import Addition
from sks.skills.skill import Skill
from sks.storage import adoptions, jobs, receipts, shelf, steps, trash, writing
from sks.storage.links import links_in_skill_folders, points_to
from sks.storage.writing import Resumed


class Removal(NamedTuple):
    """What goes to the trash for one skill."""

    name: str
    skill: Skill | None
    """None for a link that leads nowhere."""
    path: str
    kind: ownership.Kind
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

    def record(self) -> dict[str, object]:
        return {"name": self.name, "path": self.path, "kind": self.kind, "links": self.links}


def remove_named(
    library: Library, reference: str, confirm: Callable[[Removal], None], dry_run: bool = False
) -> Removal | Resumed:
    """Trash the skill with this name or path or, failing that, such a link whose target is gone.

    `confirm` gets the plan before anything changes, and raises to refuse it.
    """
    command = ["rm", reference]
    if resumed := writing.resume(command, dry_run):
        return resumed
    planned = _plan_named(library, reference)
    if not dry_run:
        confirm(planned)
        remove(library, planned, command)
    return planned


def remove_for_model(library: Library, skill: Skill, confirmed: bool) -> Removal:
    """Trash a skill at a model's request or, unless that is `confirmed`, only return the plan.

    A model may remove only what was authored here.
    """
    if not ownership.is_authored_here(library, skill):
        message = f"{skill.name} was not authored here. The user can run `sks rm`."
        raise SksError(message, "not_deletable")
    planned = plan(library, skill)
    if confirmed:
        remove(library, planned)
    return planned


def plan(library: Library, skill: Skill) -> Removal:
    """Return what removing the skill would move to the trash."""
    owned = ownership.owned_by(library, skill)
    every_link = links_in_skill_folders(library.project)
    links = [link for link in every_link if points_to(link, owned.path)]
    return Removal(skill.name, skill, owned.path, owned.kind, links)


def remove(library: Library, planned: Removal, command: Sequence[str] = ()) -> None:
    """Carry out a plan, unless things changed while it was being confirmed."""
    with writing.exclusively():
        if not _still_holds(library, planned):
            message = f"{planned.path} changed meanwhile. Nothing was removed."
            raise SksError(message, "delete_failed")
        switches = _switches_that_disable(library, planned)
        jobs.run(_steps(library, planned), command)
        if switches:
            ledger.change(drop=switches)


def _switches_that_disable(library: Library, planned: Removal) -> list[Addition]:
    """Return the switches that `disable` set for it, which would hide a later skill of its name."""
    if planned.skill is None or not planned.skill.disabled_by_header:
        return []
    namesakes = [skill for skill in library.skills() if skill.name == planned.name]
    if any(skill.disabled_by_header and skill.path != planned.skill.path for skill in namesakes):
        return []
    recorded = additions.load().additions
    return [one for one in recorded if one.purpose == "disable" and one.skill == planned.name]


def _plan_named(library: Library, reference: str) -> Removal:
    try:
        return plan(library, library.only(reference))
    except SksError as error:
        if error.code != "skill_not_found":
            raise
        dangling = _dangling_links(library, reference)
        if not dangling:
            raise
    first, *others = dangling
    return Removal(os.path.basename(first), None, first, "link", others)


def _dangling_links(library: Library, reference: str) -> list[str]:
    """Return the links with this name or path whose targets are gone."""
    path = os.path.abspath(reference)
    links = links_in_skill_folders(library.project)
    named = [link for link in links if link == path or os.path.basename(link) == reference]
    return [link for link in named if not os.path.exists(link)]


def _still_holds(library: Library, planned: Removal) -> bool:
    if not os.path.lexists(planned.path):
        return False
    return planned.skill is None or plan(library, planned.skill) == planned


def _steps(library: Library, planned: Removal) -> list[steps.Step]:
    """Return the steps that trash the files, and move the skill's records along with them."""
    record = trash.Trashed(name=planned.name, paths=[planned.path, *planned.links])
    forgetting: list[steps.Step] = []
    installed = None
    if planned.skill and planned.kind == "folder":
        installed = shelf.installed(library.project, planned.skill.path)
    if installed:
        record.note_installed(installed)
        record.lock_seen = installed.shelf.lock().seen_with(installed.entry) or None
        project = installed.shelf.project
        forgetting.append(steps.SetEntry(project=project, name=installed.name, old=installed.entry))
    if installed or receipts.of(planned.path) is not None:
        forgetting.append(steps.SetReceipt(folder=planned.path))
    if adopted := adoptions.at(planned.path):
        record.adoptions = adopted
        forgetting.append(steps.SetAdoptions(drop=adopted))
    return [steps.Trash(folder=trash.new_place(record), record=record), *forgetting]
