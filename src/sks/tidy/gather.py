"""`sks tidy --gather`: moves skills from agents' folders into sks's, which is easy to back up."""

import os

from sks.base import app_paths
from sks.base.errors import SksError
from sks.base.message import Message, verbatim
from sks.base.paths import relative_posix_path, self_and_ancestors
from sks.changes.plan import Plan
from sks.install.state import receipts
from sks.install.state.store import Store
from sks.tidy.survey import Copy, Survey, have_same_target


def choose_moves(
    survey: Survey, copies: list[Copy], replacing: dict[Copy, str]
) -> tuple[dict[Copy, str], dict[str, Message]]:
    """Return the new folder of each copy that can move, and by folder why the others can't.

    `replacing` maps some of the copies to the folder in the store whose place they take.
    """
    moves: dict[Copy, str] = {}
    left: dict[str, Message] = {}
    targets, their_parents = set[str](), set[str]()
    for copy in [copy for copy in copies if not copy.is_in_store]:
        target = replacing.get(copy) or _locate_target(copy)
        reason = (
            None if copy in replacing else _explain_why_taken(copy, target, targets, their_parents)
        )
        if reason := reason or _explain_why_not_movable(survey, copy):
            left[copy.folder] = reason
        else:
            moves[copy] = target
            targets.add(target)
            their_parents.update(self_and_ancestors(target))
    # A skill that stays may be what another uses, so repeat until no path would break.
    while stuck := _find_copies_with_breaking_paths(moves):
        for copy, path in stuck.items():
            del moves[copy]
            left[copy.folder] = Message(
                "it uses {path}, which would no longer be the same", path=path
            )
    return moves, left


def relocate_imported(plan: Plan, places: dict[str, str | None]) -> None:
    """Update the lock entries and receipts of skills that move, given each one's `stands_in`."""
    store = Store()
    lock = store.load_lock(plan)
    for name in places.keys() & lock.skills.keys():
        entry = lock.skills[name]
        old_folder = store.installed_folder(name, entry)
        entry.stands_in = places[name]
        if receipt := receipts.load(old_folder):
            receipts.delete(plan, old_folder)
            fields = receipt.files, receipt.executable, receipt.agents, receipt.source_hash
            receipts.save(plan, store.installed_folder(name, entry), *fields)
    store.save_lock(plan, lock)


def _locate_target(copy: Copy) -> str:
    return app_paths.user_skills_dir() + copy.folder.removeprefix(copy.root)


def _explain_why_taken(
    copy: Copy, target: str, targets: set[str], their_parents: set[str]
) -> Message | None:
    store = Store()
    try:
        store.validate_new_skill_path(*relative_posix_path(target, store.folder).split("/"))
    except SksError as error:
        return verbatim(error.message.removesuffix("."))
    is_locked = not copy.installed and store.find_entry(os.path.basename(target))
    overlaps = target in their_parents or not targets.isdisjoint(self_and_ancestors(target))
    if os.path.lexists(target) or is_locked or overlaps:
        return Message("{path} is taken", path=target)
    return None


def _explain_why_not_movable(survey: Survey, copy: Copy) -> Message | None:
    if copy.has_symlink_out:
        return Message("a copy has a symlink that leaves its folder")
    if copy.root in survey.roots_in_other_repositories and survey.is_tracked(copy):
        return Message("git tracks it there")
    return None


def _find_copies_with_breaking_paths(moves: dict[Copy, str]) -> dict[Copy, str]:
    origins = {target: copy.folder for copy, target in moves.items()}

    def follow_moves_back(path: str) -> str:
        tops = (top for top in self_and_ancestors(path) if top in origins)
        return next((origins[top] + path.removeprefix(top) for top in tops), path)

    return {
        copy: path
        for copy, target in moves.items()
        for path in copy.paths_out
        if not have_same_target(
            os.path.normpath(f"{copy.folder}/{path}"),
            follow_moves_back(os.path.normpath(f"{target}/{path}")),
        )
    }
