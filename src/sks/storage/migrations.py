"""Brings what earlier releases stored into today's form. It runs only if there is such a thing."""

import json
import marshal
import os
from binascii import crc32
from contextlib import suppress
from typing import Any

from sks.base import cache, files, places, records, textfile
from sks.base.errors import SksError
from sks.base.paths import link_text, points_to
from sks.base.records import Versioned
from sks.storage import adoptions, jobs, lockfile, receipts, trash
from sks.storage.adoptions import Adoption
from sks.storage.lockfile import LockEntry, Seen
from sks.storage.plan import Plan
from sks.storage.steps import Write
from sks.storage.store import Store
from sks.storage.trash import Trashed


class _JobVersion1(Versioned):
    command: list[str] = []
    steps: list[dict[str, Any]] = []


def are_due() -> bool:
    return bool(_cached_receipt_folders()) or os.path.lexists(_leftovers_path())


def run() -> jobs.Job | None:
    """Migrate, under the write lock. If that finished an interrupted job, return the job."""
    _clear_up_leftovers()
    job = _finish_job_of_version_1()
    for folder in _cached_receipt_folders():
        _take_over_receipts(folder)
    return job


# Release 2.0.0 kept its receipts in the cache.


def _cached_receipt_folders() -> list[str]:
    return list(filter(os.path.isdir, cache.readable("receipts")))


def _take_over_receipts(cached: str) -> None:
    """Each file is a CRC-32, and then the skill's folder and its hashes, marshalled."""
    plan = Plan()
    for entry in os.scandir(cached):
        with suppress(SksError, EOFError, ValueError, TypeError):
            data = textfile.read_bytes(entry.path, records.MAX_BYTES)
            if int.from_bytes(data[:4]) == crc32(data[4:]):
                folder, hashes = marshal.loads(data[4:])
                if receipts.of(folder) is None:
                    receipts.keep(plan, folder, hashes)
    if not os.path.lexists(jobs.path()):
        jobs.run(plan.steps)
        files.discard(cached)


# Releases 2.1.0 and 2.2.0 wrote down larger steps, and could only go forward.


def _leftovers_path() -> str:
    return os.path.join(places.data_dir(), "leftovers.jsonl")


def _clear_up_leftovers() -> None:
    """Act on the notes of half-done writes, which they kept beside the job as lines of JSON."""
    if not os.path.lexists(_leftovers_path()):
        return
    for line in textfile.read(_leftovers_path(), records.MAX_BYTES).splitlines():
        with suppress(SksError, OSError, ValueError, LookupError, TypeError):
            note = json.loads(line)
            if note["kind"] == "overwrite":
                write = Write(path=note["path"], old=note["old"], new=note["new"])
                if not write.is_untouched():
                    write.take()
            elif os.path.basename(note["path"]).startswith(places.PRIVATE_PREFIX):
                files.discard(note["path"])
    os.remove(_leftovers_path())


def _finish_job_of_version_1() -> jobs.Job | None:
    if not os.path.lexists(jobs.path()):
        return None
    line, taken = jobs.read()
    try:
        if json.loads(line)["version"] != 1:
            return None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None  # `jobs` reports the damage
    old = records.parse(line, jobs.path(), _JobVersion1)
    try:
        has_begun = bool(taken or (old.steps and _has_begun(old.steps[0])))
        plan = Plan()
        for step in old.steps[taken:] if has_begun else []:
            _plan_step(plan, step)
        jobs.run(plan.steps, old.command)
    except (SksError, OSError, ValueError, LookupError) as error:
        files.discard(jobs.path())
        message = f"An interrupted change could not be finished, and was given up: {error}"
        raise SksError(message, "write_failed") from None
    return jobs.Job(command=old.command) if has_begun else None


def _has_begun(first: dict[str, Any]) -> bool:
    if first["kind"] in ("trash", "untrash"):
        is_in_trash = trash.is_filled(first["folder"], Trashed.model_validate(first["record"]))
        return is_in_trash if first["kind"] == "trash" else not is_in_trash
    if first["kind"] == "rewrite":
        data = textfile.read_bytes(first["path"], records.MAX_BYTES)
        return bool(lockfile.hash_of(data) == first["hash"])
    return True


def _plan_step(plan: Plan, step: dict[str, Any]) -> None:
    match step["kind"]:
        case "trash":
            trash.fill(plan, step["folder"], Trashed.model_validate(step["record"]))
        case "untrash":
            trash.take_out(plan, step["folder"], Trashed.model_validate(step["record"]))
        case "entry":
            _plan_lock_entry(plan, step)
        case "receipt" if step.get("hashes") is None:
            receipts.drop(plan, step["folder"])
        case "receipt":
            more = step.get("executable"), step.get("agents")
            receipts.keep(plan, step["folder"], step["hashes"], *more)
        case "adoptions":
            add, drop = (map(Adoption.model_validate, step[key]) for key in ("add", "drop"))
            adoptions.change(plan, list(add), list(drop))
        case "undo":
            adoptions.move_back(plan, Adoption.model_validate(step["move"]))
        case "adopt":
            _plan_move_out(plan, Adoption.model_validate(step["move"]))


def _plan_lock_entry(plan: Plan, step: dict[str, Any]) -> None:
    old, new = (step.get(key) and LockEntry.model_validate(step[key]) for key in ("old", "new"))
    store = Store(step.get("project"))
    if store.lock(plan).skills.get(step["name"]) == old:
        seen = [Seen.model_validate(one) for one in step.get("seen", [])]
        store.set_entry(plan, step["name"], new, seen)


def _plan_move_out(plan: Plan, move: Adoption) -> None:
    """Finish moving a skill out of an agent's folder, as `adopt --move` did."""
    if move.link is None and os.path.lexists(move.origin):
        plan.move(move.origin, move.target)
    elif move.link is not None and not os.path.lexists(move.target):
        plan.link(move.target, os.path.realpath(move.origin))
    for link in move.repointed:
        if points_to(link, move.origin) and link in move.dropped:
            plan.delete(link)
        elif points_to(link, move.origin):
            plan.link(link, move.target, replacing=link_text(link))
    if move.link is not None and os.path.islink(move.origin):
        plan.delete(move.origin)
