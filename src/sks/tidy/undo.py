"""The trash entry for a run of `sks tidy`, and undoing that run."""

import os

from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_symlink_to, resolve_parent
from sks.base.platforms import is_symlink, read_symlink
from sks.base.stored_files import AbsolutePath
from sks.changes import trash
from sks.changes.plan import Plan
from sks.changes.trash import TrashEntry
from sks.install.state import linked_skills
from sks.install.state.agent_symlinks import SymlinkIndex, list_skill_symlinks
from sks.install.state.lockfile import LinkedSkill
from sks.install.state.store import Store
from sks.library import Library
from sks.tidy import gather

KIND = "tidy"


class TidyRun(TrashEntry):
    """`paths` has everything that was replaced, moved or removed."""

    symlinks: dict[AbsolutePath, AbsolutePath] = {}
    """The symlinks that it created, with their targets."""
    moved: dict[AbsolutePath, AbsolutePath] = {}
    """The skills that it moved to sks's folder, which are not in the trash."""
    imported: dict[str, str | None] = {}
    """For the moved skills that are in the lock file, their previous `stands_in`."""
    recorded: dict[str, LinkedSkill] = {}
    unrecorded: dict[str, LinkedSkill] = {}


def undo_run(plan: Plan, library: Library, folder: str, force: bool) -> list[str]:
    """Put everything back, and return the paths. A moved skill keeps the edits made since."""
    run = trash.load_entry(folder, TidyRun)
    returning = {
        target: origin
        for origin, target in run.moved.items()
        if os.path.isdir(target) and not is_symlink(target)
    }
    for path in filter(os.path.lexists, run.paths):
        if path in returning:
            continue
        if path in run.symlinks and _leads_to(path, run.symlinks[path]):
            plan.delete(path)
        elif force:
            trash.move_to_trash(plan, TrashEntry(name=os.path.basename(path), paths=[path]))
        else:
            message = Message(
                "{path} already exists. To move it to the trash and restore, pass --force.",
                path=path,
            )
            raise SksError(message, "skill_exists")

    symlinks = SymlinkIndex(list_skill_symlinks(library.project))
    later: dict[str, str] = {}
    own = set(map(resolve_parent, run.paths))
    for target, origin in returning.items():
        plan.move(target, origin)
        links = [] if resolve_parent(target) in own else symlinks.find_symlinks_to(target)
        later |= {
            link: origin
            for link in links
            if is_symlink_to(link, target) and resolve_parent(link) not in own
        }
    gone = run.moved.keys() - returning.values()
    for origin in sorted(gone):
        library.notify(
            Message("{path} is not restored, because it has since been removed.", path=origin)
        )
    for link, origin in later.items():  # made after the run, and would otherwise break
        plan.symlink(
            link, Store().format_symlink_target(link, origin), replacing=read_symlink(link)
        )
    trash.restore_entry(plan, folder, run)
    if run.imported:
        gather.relocate_imported(plan, run.imported)
    linked_skills.update(
        plan, add=[run.unrecorded, linked_skills.make_records(later)], drop=[run.recorded]
    )
    return [path for path in run.paths if path not in gone]


def _leads_to(link: str, target: str) -> bool:
    return is_symlink(link) and os.path.realpath(link) == os.path.realpath(target)
