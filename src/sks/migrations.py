"""Converts data stored by earlier releases to the current formats."""

import json
import marshal
import os
from binascii import crc32
from contextlib import suppress
from typing import Any

from sks.base import app_paths, cache, files, hashing, stored_files, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_symlink_to
from sks.base.platforms import is_symlink, read_symlink
from sks.base.stored_files import StoredFile
from sks.changes import jobs, trash
from sks.changes.plan import Plan
from sks.changes.steps import Write
from sks.install.state import adoptions, receipts
from sks.install.state.adoptions import Adoption
from sks.install.state.lockfile import LockEntry, SeenSkills
from sks.install.state.store import Store
from sks.install.state.trashed_skill import TrashedSkill


class _JobVersion1(StoredFile):
    command: list[str] = []
    steps: list[dict[str, Any]] = []


def are_pending() -> bool:
    return bool(_find_receipt_folders_in_cache()) or os.path.lexists(
        _get_old_partial_writes_log_path()
    )


def run() -> jobs.Job | None:
    """Migrate, under the write lock. If that finished an interrupted job, return the job."""
    _finish_partial_writes()
    job = _finish_version_1_job()
    for folder in _find_receipt_folders_in_cache():
        _migrate_receipts(folder)
    return job


def _find_receipt_folders_in_cache() -> list[str]:
    """Release 2.0.0 kept its receipts in the cache."""
    return list(filter(os.path.isdir, cache.read_paths("receipts")))


def _migrate_receipts(cached: str) -> None:
    """Each file is a CRC-32 followed by the marshalled skill folder and hashes."""
    plan = Plan()
    for entry in os.scandir(cached):
        with suppress(SksError, EOFError, ValueError, TypeError):
            data = textfile.read_bytes(entry.path, stored_files.MAX_BYTES)
            if int.from_bytes(data[:4]) == crc32(data[4:]):
                folder, hashes = marshal.loads(data[4:])
                if receipts.load(folder) is None:
                    receipts.save(plan, folder, hashes)
    if not os.path.lexists(jobs.journal_path()):
        jobs.run(plan.steps)
        files.remove_if_exists(cached)


def _get_old_partial_writes_log_path() -> str:
    return os.path.join(app_paths.data_dir(), "leftovers.jsonl")


def _finish_partial_writes() -> None:
    """Releases 2.1.0 and 2.2.0 logged partial writes as JSON Lines, next to the journal."""
    if not os.path.lexists(_get_old_partial_writes_log_path()):
        return
    for line in textfile.read(
        _get_old_partial_writes_log_path(), stored_files.MAX_BYTES
    ).splitlines():
        with suppress(SksError, OSError, ValueError, LookupError, TypeError):
            note = json.loads(line)
            if note["kind"] == "overwrite":
                write = Write(path=note["path"], old=note["old"], new=note["new"])
                if not write.is_not_started():
                    write.run()
            elif os.path.basename(note["path"]).startswith(app_paths.TEMP_PREFIX):
                files.remove_if_exists(note["path"])
    os.remove(_get_old_partial_writes_log_path())


def _finish_version_1_job() -> jobs.Job | None:
    """Releases 2.1.0 and 2.2.0 journalled larger steps, which can't be undone."""
    if not os.path.lexists(jobs.journal_path()):
        return None
    line, completed = jobs.read_journal()
    try:
        if json.loads(line)["version"] != 1:
            return None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None  # `jobs` reports the damage
    old = stored_files.parse(line, jobs.journal_path(), _JobVersion1)
    try:
        has_begun = bool(completed or (old.steps and _has_begun(old.steps[0])))
        plan = Plan()
        for step in old.steps[completed:] if has_begun else []:
            _plan_step(plan, step)
        jobs.run(plan.steps, old.command)
    except (SksError, OSError, ValueError, LookupError) as error:
        files.remove_if_exists(jobs.journal_path())
        message = Message(
            "An interrupted change could not be finished, and was abandoned: {error}", error=error
        )
        raise SksError(message, "write_failed") from None
    return jobs.Job(command=old.command) if has_begun else None


def _has_begun(first: dict[str, Any]) -> bool:
    if first["kind"] in ("trash", "untrash"):
        is_in_trash = trash.has_main_item(
            first["folder"], TrashedSkill.model_validate(first["record"])
        )
        return is_in_trash if first["kind"] == "trash" else not is_in_trash
    if first["kind"] == "rewrite":
        data = textfile.read_bytes(first["path"], stored_files.MAX_BYTES)
        return bool(hashing.hash_content(data) == first["hash"])
    return True


def _plan_step(plan: Plan, step: dict[str, Any]) -> None:
    match step["kind"]:
        case "trash":
            trash.move_into_entry(plan, step["folder"], TrashedSkill.model_validate(step["record"]))
        case "untrash":
            trash.restore_entry(plan, step["folder"], TrashedSkill.model_validate(step["record"]))
        case "entry":
            _plan_lock_entry(plan, step)
        case "receipt" if step.get("hashes") is None:
            receipts.delete(plan, step["folder"])
        case "receipt":
            more = step.get("executable"), step.get("agents")
            receipts.save(plan, step["folder"], step["hashes"], *more)
        case "adoptions":
            add, drop = (map(Adoption.model_validate, step[key]) for key in ("add", "drop"))
            adoptions.update(plan, list(add), list(drop))
        case "undo":
            adoptions.move_back(plan, Adoption.model_validate(step["move"]))
        case "adopt":
            _plan_adoption(plan, Adoption.model_validate(step["move"]))


def _plan_lock_entry(plan: Plan, step: dict[str, Any]) -> None:
    old, new = (step.get(key) and LockEntry.model_validate(step[key]) for key in ("old", "new"))
    store = Store(step.get("project"))
    if store.load_lock(plan).skills.get(step["name"]) == old:
        seen = [SeenSkills.model_validate(one) for one in step.get("seen", [])]
        store.set_entries(plan, {step["name"]: new}, seen)


def _plan_adoption(plan: Plan, move: Adoption) -> None:
    """Finish moving a skill out of an agent's folder, as `adopt --move` did."""
    if move.link is None and os.path.lexists(move.origin):
        plan.move(move.origin, move.target)
    elif move.link is not None and not os.path.lexists(move.target):
        plan.symlink(move.target, os.path.realpath(move.origin))
    for link in move.repointed:
        if is_symlink_to(link, move.origin) and link in move.dropped:
            plan.delete(link)
        elif is_symlink_to(link, move.origin):
            plan.symlink(link, move.target, replacing=read_symlink(link))
    if move.link is not None and is_symlink(move.origin):
        plan.delete(move.origin)
