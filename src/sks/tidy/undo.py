"""The trash entry for a run of `sks tidy`, and undoing that run."""

import os

from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_symlink_to, read_symlink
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


def undo_run(plan: Plan, library: Library, folder: str, force: bool) -> None:
    """Put everything back. A moved skill keeps any edits that were made since."""
    run = trash.load_entry(folder, TidyRun)
    for path in filter(os.path.lexists, run.paths):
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
    for origin, target in run.moved.items():
        if os.path.isdir(target) and not os.path.islink(target):
            plan.move(target, origin)
            direct = [
                link for link in symlinks.find_symlinks_to(target) if is_symlink_to(link, target)
            ]
            later |= {
                link: origin for link in direct if plan.exists(link) and link not in run.paths
            }
        else:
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


def _leads_to(link: str, target: str) -> bool:
    return os.path.islink(link) and os.path.realpath(link) == os.path.realpath(target)
