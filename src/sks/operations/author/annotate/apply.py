"""Adds headers to scripts once the user agrees, and has their folders scanned."""

import os
from collections.abc import Callable
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.base.paths import lineage
from sks.library import Library
from sks.operations.author.annotate import originals, scan_paths
from sks.operations.author.annotate.naming import Names
from sks.operations.author.annotate.plan import Change, Planner
from sks.skills.config import Config
from sks.skills.scan.survey import Skipped, Survey
from sks.storage import writing


class Questions(NamedTuple):
    """How the user is asked."""

    confirm: Callable[[list[Change]], None]
    """Is shown the changes, also in a dry run, and raises to stop them."""
    should_scan: Callable[[list[str]], bool]
    describe: Callable[[str], str] | None = None
    """Returns a description for the script at a path, or nothing to skip it."""


class Annotated(NamedTuple):
    changes: list[Change]
    skipped: list[Skipped]
    scanned: list[str]
    """The paths that were added to `scan_paths`."""
    unscanned: list[str]
    """The paths whose scripts are not found, because the user did not want them added."""

    def record(self) -> dict[str, object]:
        return {
            "annotated": [change.record() for change in self.changes],
            "skipped": [skipped._asdict() for skipped in self.skipped],
            "scanned": self.scanned,
            "unscanned": self.unscanned,
        }


def annotate(
    library: Library,
    paths: list[str],
    questions: Questions,
    *,
    description: str = "",
    force: bool = False,
    dry_run: bool = False,
) -> Annotated:
    """Give each script at or below the paths a header. Its original goes to the trash."""
    paths = list(dict.fromkeys(os.path.abspath(os.path.expanduser(path)) for path in paths))
    config = library.config()
    survey = Survey(config, paths)
    if description and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise UsageError("--description is for one script. Name its file alone.")
    quiet = Library(library.start, library.paths)  # an empty library is no news here
    names = Names([*survey.names, *(skill.name for skill in quiet.skills())])
    planner = Planner(names, config.max_file_size, description, questions.describe, force)
    outcomes = [planner.change(path) for path in survey.plain]
    changes = [outcome for outcome in outcomes if isinstance(outcome, Change)]
    skipped = survey.skipped + [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    if changes:
        questions.confirm(changes)
    if changes and not dry_run:
        with writing.exclusively():
            failures = {change.path: failure for change in changes if (failure := _write(change))}
        changes = [change for change in changes if change.path not in failures]
        skipped += failures.values()

    holders = [*survey.headed.values(), *(survey.plain[change.path] for change in changes)]
    unscanned = _unscanned(config, holders)
    if not (unscanned and questions.should_scan(unscanned)):
        return Annotated(changes, skipped, scanned=[], unscanned=unscanned)
    if not dry_run:
        with writing.exclusively():
            scan_paths.add(unscanned)
    return Annotated(changes, skipped, scanned=unscanned, unscanned=[])


def _write(change: Change) -> Skipped | None:
    """Make one change, or return why it was not made."""
    try:
        if textfile.read_bytes(change.path, len(change.new.data)) != change.old:
            return Skipped(change.path, "failed", "It changed meanwhile.")
        originals.replace(change.name, change.path, change.new.data)
    except SksError as error:
        return Skipped(change.path, "failed", str(error))
    except OSError as error:
        return Skipped(change.path, "failed", f"It can't be written: {error.strerror}.")
    return None


def _unscanned(config: Config, paths: list[str]) -> list[str]:
    """Return the real paths of those that lie in no scan path, and in no other of them."""
    covered = {os.path.realpath(root.path) for root in config.roots}
    found = []
    for path in sorted({os.path.realpath(path) for path in set(paths)}):
        if covered.isdisjoint(lineage(path)):
            covered.add(path)
            found.append(path)
    return found
