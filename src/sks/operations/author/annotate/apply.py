"""Adds headers to scripts once the user agrees, and has their folders scanned."""

import os
from collections.abc import Callable
from typing import NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.paths import absolute, lineage
from sks.base.places import nearby
from sks.base.prose import count
from sks.library import Library
from sks.operations.author.annotate import scan_paths
from sks.operations.author.annotate.naming import Names
from sks.operations.author.annotate.plan import Change, Planner
from sks.skills.config import Config
from sks.skills.scan.survey import Skipped, Survey
from sks.skills.skill import MAX_FILE_SIZE
from sks.storage import lockfile, trash
from sks.storage.plan import Consent, Plan, Question, carry_out, catch_up
from sks.storage.trash import Trashed


class Request(NamedTuple):
    paths: list[str]
    description: str = ""
    """For one script, what to say in place of its own description."""
    force: bool = False
    describe: Callable[[str], str] | None = None
    """Asks the user to describe the script at a path. An empty answer skips it."""
    scan: bool = True
    """Whether to offer to add the paths to `scan_paths`."""


class Annotated(NamedTuple):
    changes: list[Change]
    skipped: list[Skipped]
    scanned: list[str]
    """The paths that were added to `scan_paths`."""
    unscanned: list[str]
    """The paths whose scripts are not found, because the user did not want them added."""

    def record(self) -> dict[str, object]:
        return {
            "annotated": self.changes,
            "skipped": self.skipped,
            "scanned": self.scanned,
            "unscanned": self.unscanned,
        }


def annotate(library: Library, request: Request, consent: Consent) -> Annotated:
    """Give each script at or below the paths a header. Its original goes to the trash."""
    catch_up(consent)
    paths = list(dict.fromkeys(map(absolute, request.paths)))
    config = library.config()
    survey = Survey(config, paths)
    if request.description and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise UsageError("--description is for one script. Name its file alone.")
    quiet = Library(library.start, library.paths)  # an empty library is no news here
    names = Names([*survey.names, *(skill.name for skill in quiet.skills())])
    writer = Planner(names, config.max_file_size, request)
    outcomes = [writer.change(path) for path in survey.plain]
    changes = [outcome for outcome in outcomes if isinstance(outcome, Change)]
    skipped = survey.skipped + [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    if changes:
        diffs = [line for change in changes for line in change.diff(nearby(change.path))]
        consent.ask(Question(f"Add a header to {count(len(changes), 'script')}?", diffs))

    holders = [*survey.headed.values(), *(survey.plain[change.path] for change in changes)]
    unscanned = _unscanned(config, holders)
    scanned = unscanned if unscanned and request.scan and _may_scan(unscanned, consent) else []
    failures = carry_out(consent, _write, changes, scanned)
    return Annotated(
        changes=[change for change in changes if change.path not in failures],
        skipped=[*skipped, *failures.values()],
        scanned=scanned,
        unscanned=[] if scanned else unscanned,
    )


def _may_scan(paths: list[str], consent: Consent) -> bool:
    try:
        consent.ask(Question(f"Add {', '.join(map(nearby, paths))} to your scan_paths?"))
    except SksError:
        return False
    return True


def _write(plan: Plan, changes: list[Change], to_scan: list[str]) -> dict[str, Skipped]:
    """Plan the changes, and return by its path why each of the others can't be made."""
    failures = {}
    for change in changes:
        try:
            with plan.all_or_nothing():
                if plan.read(change.path, MAX_FILE_SIZE) != change.old:
                    raise SksError("It changed meanwhile.", "busy")
                original = Trashed(name=change.name, paths=[os.path.realpath(change.path)])
                original.replaced_by = lockfile.hash_of(change.new.data)
                trash.keep_copy(plan, original)
                plan.write(change.path, change.new.data)
        except SksError as error:
            failures[change.path] = Skipped(change.path, "failed", str(error))
    if to_scan:
        scan_paths.add(plan, to_scan)
    return failures


def _unscanned(config: Config, paths: list[str]) -> list[str]:
    """Return the real paths of those that lie in no scan path, and in no other of them."""
    covered = {os.path.realpath(root.path) for root in config.roots}
    found = []
    for path in sorted({os.path.realpath(path) for path in set(paths)}):
        if covered.isdisjoint(lineage(path)):
            covered.add(path)
            found.append(path)
    return found
