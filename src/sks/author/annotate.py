"""`sks annotate`: gives plain scripts a header where they lie, and has their folders scanned."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sks.author import script_description
from sks.author.script_header import Inserted, Insertion, readable_text
from sks.author.self_reading import why_a_header_could_harm
from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.base.paths import absolute, lineage
from sks.base.places import nearby
from sks.base.text import count, folded, one_line
from sks.library import Library
from sks.skills.config import Config
from sks.skills.languages import language_of
from sks.skills.scan.unindexed import PlainScripts, Skipped
from sks.skills.skill import MAX_FILE_SIZE
from sks.storage import lockfile, trash
from sks.storage.config_file import add_scan_paths
from sks.storage.plan import Consent, Plan, Question, carry_out, catch_up
from sks.storage.trash import Trashed

_LONGEST_PART = 56


class Request(NamedTuple):
    paths: list[str]
    description: str = ""
    """For one script, what to say in place of its own description."""
    force: bool = False
    describe: Callable[[str], str] | None = None
    """Asks the user to describe the script at a path. An empty answer skips it."""
    confirm: Callable[[str, str], bool] | None = None
    """Asks whether to annotate the script at a path, despite the reason that it is given."""
    scan: bool = True
    """Whether to offer to add the paths to `scan_paths`."""


class Change(NamedTuple):
    path: str
    name: str
    old: bytes
    new: Inserted

    def diff(self, shown_path: str) -> list[str]:
        """Return the change as a unified diff."""
        position, lines = self.new.position, self.new.lines
        span = f"@@ -{position},0 +{position + 1},{len(lines)} @@"
        return [f"--- {shown_path}", f"+++ {shown_path}", span, *(f"+{line}" for line in lines)]

    def record(self) -> dict[str, object]:
        described = {"name": self.name, "description": self.new.description, "path": self.path}
        return described | {"diff": "\n".join(self.diff(self.path))}


class Annotation(NamedTuple):
    annotated: list[Change]
    skipped: list[Skipped]
    scanned: list[str]
    """The paths that were added to `scan_paths`."""
    unscanned: list[str]
    """The paths whose scripts are not found, because the user did not want them added."""


def annotate_scripts(library: Library, request: Request, consent: Consent) -> Annotation:
    """Give each script at or below the paths a header. Its original goes to the trash."""
    catch_up(consent)
    paths = list(dict.fromkeys(map(absolute, request.paths)))
    config = library.config()
    found = PlainScripts(config, paths)
    if request.description and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise UsageError("--description is for one script. Name its file alone.")
    indexed = library.without_notices().skills()
    names = Names([*found.names, *(skill.name for skill in indexed)])
    maker = _HeaderMaker(names, config.max_file_size, request)
    outcomes = [maker.change(path) for path in found.plain]
    changes = [outcome for outcome in outcomes if isinstance(outcome, Change)]
    skipped = found.skipped + [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    if changes:
        diffs = [line for change in changes for line in change.diff(nearby(change.path))]
        consent.ask(Question(f"Add a header to {count(len(changes), 'script')}?", diffs))

    holders = [*found.headed.values(), *(found.plain[change.path] for change in changes)]
    unscanned = _unscanned(config, holders)
    scanned = unscanned if unscanned and request.scan and _may_scan(unscanned, consent) else []
    failures = carry_out(consent, _write, changes, scanned)
    return Annotation(
        annotated=[change for change in changes if change.path not in failures],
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
        add_scan_paths(plan, to_scan)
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


class Names:
    """Hands out names that are not taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {_key(name) for name in taken}
        self._numbers: Counter[str] = Counter()

    def take(self, path: str) -> str:
        """Return the file's name, with its extension, its folder or a number if need be."""
        stem, extension = os.path.splitext(os.path.basename(path))
        folder = os.path.basename(os.path.dirname(path))
        plain = _slug(stem)
        choices = (plain, _slug(stem + extension), _slug(f"{folder}-{stem}"))
        name = next((choice for choice in choices if _key(choice) not in self._taken), plain)
        while _key(name) in self._taken:
            self._numbers[plain] += 1
            name = f"{plain}-{self._numbers[plain] + 1}"
        self._taken.add(_key(name))
        return name


class _HeaderMaker(NamedTuple):
    """Works out the header of each script, and writes nothing."""

    names: Names
    max_size: int
    request: Request

    def change(self, path: str) -> Change | Skipped:
        """Return the change to one script, or why there is none."""
        try:
            return self._change(path)
        except SksError as error:
            return Skipped(path, "refused", str(error))

    def _change(self, path: str) -> Change | Skipped:
        data = textfile.read_bytes(path, self.max_size)
        text = readable_text(data)
        language = language_of(path, text)
        if language is None:
            return Skipped(path, "refused", "sks does not know how to write a comment in it.")
        if not os.access(path, os.W_OK):
            return Skipped(path, "refused", "It is read-only.")
        objection = why_a_header_could_harm(path, text)
        confirm = self.request.confirm
        if objection and not (self.request.force or (confirm and confirm(path, objection))):
            return Skipped(path, "refused", f"{objection} --force adds one anyway.")
        description = self.request.description or script_description.description_in(
            text, path, language
        )
        if not description and self.request.describe:
            description = self.request.describe(path)
        if not description.strip():
            return Skipped(path, "no_description", "It has no description.")
        name = self.names.take(path)
        insertion = Insertion(path, data, language, below_comment=bool(objection))
        new = insertion.with_plain_fallback(name, one_line(" ".join(description.split())))
        if len(new.data) > self.max_size:
            return Skipped(path, "refused", "With a header it would be over max_file_size.")
        return Change(path, name, data, new)


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", folded(text))[:_LONGEST_PART].strip("-_") or "script"


def _key(name: str) -> str:
    """Return a form in which names are equal if they would give the same tool name."""
    return folded(name).replace("_", "-")
