"""`sks tidy --gather`: moves skills from agents' folders into sks's, which is easy to back up."""

import os

from sks.base import app_paths
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import relative_posix_path, self_and_ancestors
from sks.changes.plan import Plan
from sks.install.state import receipts
from sks.install.state.store import Store
from sks.skills.links import FileLink
from sks.tidy.survey import Copy, Survey


def choose_moves(survey: Survey, copies: list[Copy]) -> tuple[dict[Copy, str], dict[str, Message]]:
    """Return the new folder of each copy that can move, and by folder why the others can't."""
    moves: dict[Copy, str] = {}
    left: dict[str, Message] = {}
    taken: set[str] = set()
    for copy in [copy for copy in copies if not copy.is_in_store]:
        target = _locate_target(copy)
        if reason := _explain_why_not_movable(survey, copy, target, taken):
            left[copy.folder] = reason
        else:
            moves[copy] = target
            taken.add(target)
    # A skill that stays may be what another links to, so repeat until no link would break.
    while stuck := _find_copies_with_breaking_links(moves):
        for copy, link in stuck.items():
            del moves[copy]
            left[copy.folder] = Message("its link to {target} would break", target=link.target)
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


def _explain_why_not_movable(
    survey: Survey, copy: Copy, target: str, taken: set[str]
) -> Message | None:
    store = Store()
    try:
        store.validate_new_skill_path(*relative_posix_path(target, store.folder).split("/"))
    except SksError as error:
        return Message("{error}", error=error.message.removesuffix("."))
    is_locked = not copy.installed and store.find_entry(os.path.basename(target))
    if os.path.lexists(target) or is_locked or not taken.isdisjoint(self_and_ancestors(target)):
        return Message("{path} is taken", path=target)
    if copy.has_symlink_out:
        return Message("a copy has a symlink that leaves its folder")
    repositories = {
        app_paths.git_root(os.path.realpath(path)) for path in (copy.root, store.folder)
    }
    if len(repositories) > 1 and survey.is_tracked(copy):
        return Message("git tracks it there")
    return None


def _find_copies_with_breaking_links(moves: dict[Copy, str]) -> dict[Copy, FileLink]:
    origins = {target: copy.folder for copy, target in moves.items()}

    def will_exist(path: str) -> bool:
        moved = [
            origins[top] + path.removeprefix(top)
            for top in self_and_ancestors(path)
            if top in origins
        ]
        return any(map(os.path.exists, [path, *moved]))

    return {
        copy: link
        for copy, target in moves.items()
        for link in copy.links_out
        if not any(will_exist(os.path.normpath(os.path.join(target, path))) for path in link.paths)
    }
