"""Lists the trash, and brings a skill back from it with all that `sks` knew of the skill."""

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sks import agents
from sks.base import places, textfile
from sks.base.errors import SksError
from sks.base.paths import absolute, is_inside, leads_into, points_to, real_place
from sks.base.text import composed, did_you_mean, folded
from sks.library import Library
from sks.servers import server_list
from sks.skills.additions import Addition
from sks.skills.agent_folders import project_folders
from sks.skills.skill import MAX_FILE_SIZE
from sks.storage import adoptions, agent_settings, lockfile, receipts, trash
from sks.storage.agent_settings import DisableSwitches, Edits
from sks.storage.plan import Plan
from sks.storage.store import Installed, Store, store_holding
from sks.storage.trash import Trashed


class Restorable(NamedTuple):
    """A skill in the trash."""

    name: str
    removed: str
    """The time of its removal, in ISO 8601."""
    path: str
    id: str
    kind: str
    """`server`, `conversation`, `attachment`, or else `skill`, which stands for any other file."""


class Restored(NamedTuple):
    name: str
    paths: list[str]
    """The skill, and then the links to it."""


def list_trash(notify: Callable[[str], object]) -> list[Restorable]:
    """Return what can be restored, the newest first. `notify` is told of what is damaged."""
    return [
        Restorable(one.name, one.removed, one.path, os.path.basename(folder), one.kind or "skill")
        for folder, one in trash.contents(notify).items()
    ]


def restore(plan: Plan, library: Library, reference: str, force: bool = False) -> Restored:
    """Put back the newest skill in the trash with this name, former path or id.

    A name never stands for another project's skill.
    With `force`, what has taken its place goes to the trash instead.
    """
    contents = trash.contents(library.notify)
    if scripts := _originals_below(reference, contents, library.notify):
        return _undo_annotate(plan, reference, scripts)
    folder = _find(library, reference, contents)
    trashed = contents[folder]
    if trashed.kind == "server":
        server_list.restore(plan, trashed.name, trash.kept_at(folder, trashed), force)
        trash.delete(plan, folder, trashed)
        return Restored(trashed.name, trashed.paths)
    if trashed.kind == "attachment" and _is_in_any(trashed.path, contents.values()):
        raise SksError("Its conversation is in the trash. Restore that first.", "path_not_found")
    if trashed.kind == "conversation" and (taken := list(filter(os.path.lexists, trashed.paths))):
        raise SksError(f"{taken[0]} exists again. Move that out first.", "already_exists")
    if _is_as_annotated(trashed):
        return _undo_annotate(plan, trashed.name, {folder: trashed})
    returning_adoptions = list(trashed.adoptions or [])
    if os.path.lexists(trashed.path):
        if not force:
            message = f"{trashed.path} exists again. --force puts that in the trash instead."
            raise SksError(message, "skill_exists")
        installed = _installed_in_place_of(trashed)
        if installed and trashed.lock_entry:  # an adoption holds for every version of one skill
            returning_adoptions += adoptions.at(trashed.path)
        trash.put_skill(plan, DisableSwitches(library), trashed.name, [trashed.path], installed)
    for link in trashed.links:
        if os.path.lexists(link) and not points_to(link, trashed.path):
            library.notify(f"{link} is taken, so that link does not come back.")

    trash.take_out(plan, folder, trashed)
    if trashed.lock_entry:
        name = os.path.basename(trashed.path)
        Store(trashed.lock_project).set_entry(plan, name, trashed.lock_entry, trashed.lock_seen)
    _restore_receipt(plan, trashed)
    adoptions.change(plan, add=returning_adoptions)
    for switch in _switches_to_restore(library, trashed):
        try:
            with plan.all_or_nothing():
                agent_settings.change(plan, Edits(add=[switch]))
        except SksError as error:  # no agent's settings may keep a skill in the trash
            library.notify(f"{error} Fix that, and disable {trashed.name} again.")
    return Restored(trashed.name, trashed.paths)


def _is_in_any(path: str, entries: Iterable[Trashed]) -> bool:
    folders = [part for one in entries if one.kind == "conversation" for part in one.paths]
    return any(is_inside(path, folder) for folder in folders)


def _installed_in_place_of(trashed: Trashed) -> Installed | None:
    home = Store(trashed.lock_project) if trashed.lock_entry else store_holding(trashed.path)
    name = os.path.basename(trashed.path)
    entry = home.entry(name) if home else None
    return Installed(home, name, entry) if home and entry else None


def _restore_receipt(plan: Plan, trashed: Trashed) -> None:
    receipts.drop(plan, trashed.path)
    if trashed.receipt:
        agents = trashed.lock_entry.agents if trashed.lock_entry else None
        receipts.keep(
            plan,
            trashed.path,
            files=trashed.receipt,
            executable=trashed.receipt_executable,
            agents=agents,
            source_hash=trashed.receipt_source_hash,
        )


def _switches_to_restore(library: Library, trashed: Trashed) -> list[Addition]:
    """Return the skill's switches, less any that would now hide an enabled namesake."""
    if not trashed.switches:
        return []
    of_others = [
        switch.value
        for loaded, switch in agent_settings.hiding_switches(library)
        if not loaded.skill.disabled_by_header and not leads_into(loaded.path, trashed.path)
    ]
    for switch in trashed.switches:
        if switch.value in of_others:
            reason = "its switch would also hide another skill of that name."
            library.notify(f"{switch.path} may list {trashed.name} again: {reason}")
    return [switch for switch in trashed.switches if switch.value not in of_others]


def _is_as_annotated(trashed: Trashed) -> bool:
    """Tell whether it is the original of a script that has not been edited since `annotate`."""
    if not (trashed.replaced_by and os.path.isfile(trashed.path)):
        return False
    return lockfile.hash_of(textfile.read_bytes(trashed.path, MAX_FILE_SIZE)) == trashed.replaced_by


def _originals_below(
    reference: str, contents: dict[str, Trashed], notify: Callable[[str], object]
) -> dict[str, Trashed]:
    """Return the originals that can go back into a folder, unless the reference names a skill."""
    folder = os.path.realpath(os.path.expanduser(reference))
    if any(reference == trashed.name or folder == trashed.path for trashed in contents.values()):
        return {}
    newest: dict[str, str] = {}
    for place, trashed in contents.items():
        if trashed.replaced_by and is_inside(trashed.path, folder):
            newest.setdefault(trashed.path, place)
    found = {}
    for path, place in newest.items():
        if _is_as_annotated(contents[place]):
            found[place] = contents[place]
        else:
            notify(f"{path} has changed since, so it stays. Restore it by itself, with --force.")
    return found


def _undo_annotate(plan: Plan, name: str, originals: dict[str, Trashed]) -> Restored:
    """Write each original into its script, whose links and mode so stay as they are."""
    for place, trashed in originals.items():
        plan.write(trashed.path, textfile.read_bytes(trash.kept_at(place, trashed), MAX_FILE_SIZE))
        trash.delete(plan, place, trashed)
    return Restored(name, [os.path.commonpath([trashed.path for trashed in originals.values()])])


def reference_for(library: Library, name: str, path: str) -> str:
    """Return the word by which a plain `sks restore` finds what was removed from this path."""
    return name if _belongs_here(library.with_usual_paths(), path) else path


def _belongs_here(library: Library, path: str) -> bool:
    """Tell whether a path is in this project or in the user's own folders."""
    folders = [root.path for root in library.config().candidate_roots()]
    folders += [folder for agent in agents.AGENTS for folder in agent.user_folders()]
    folders += [*project_folders(library.project), places.config_dir(), places.data_dir()]
    place = real_place(path)
    is_in_project = places.find_project(os.path.dirname(place)) == library.project
    return is_in_project or any(is_inside(place, os.path.realpath(one)) for one in folders)


def _find(library: Library, reference: str, contents: dict[str, Trashed]) -> str:
    """Return the folder of the newest skill among those that match most exactly."""
    path = absolute(reference)
    paths = (path, path.removesuffix(os.sep + "SKILL.md"))
    skills_first = sorted(contents.items(), key=lambda item: item[1].kind is not None)
    for spell in (str, composed, folded):
        elsewhere = []
        for folder, trashed in skills_first:
            if spell(reference) == os.path.basename(folder):
                return folder
            if spell(reference) != spell(trashed.name):
                continue
            is_skill = trashed.kind is None
            if not is_skill or _belongs_here(library, trashed.path):
                return folder
            elsewhere.append(trashed.path)
        for folder, trashed in contents.items():
            if spell(trashed.path) in map(spell, paths):
                return folder
        if elsewhere:
            message = f"{reference} was not in this project or your own folders. Give its path:"
            raise SksError(message, "skill_not_found", list(dict.fromkeys(elsewhere)))
    near = did_you_mean(reference, (trashed.name for trashed in contents.values()))
    message = f"The trash has no {reference!r}.{near} `sks restore` lists it."
    raise SksError(message, "skill_not_found")
