"""`sks annotate`: adds headers to existing scripts in place, and adds their folders to the scan."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sks.author import script_description
from sks.author.header_risks import find_header_risk
from sks.author.script_header import HeaderInserter, InsertedHeader, decode_script
from sks.base import hashing, textfile
from sks.base.app_paths import relative_to_cwd
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.paths import expand_path, self_and_ancestors
from sks.base.text import fold_case, pluralize, to_single_line
from sks.changes import trash
from sks.changes.consent import Consent, Question
from sks.changes.execute import execute, recover_if_needed
from sks.changes.plan import Plan
from sks.changes.trash import TrashEntry
from sks.config.settings import Config
from sks.configure.scan_paths import add_scan_paths
from sks.library import Library
from sks.skills.languages import detect_language
from sks.skills.scan.headerless_scripts import ScriptFinder, Skipped
from sks.skills.skill import MAX_FILE_SIZE

_MAX_SLUG_LENGTH = 56


class AnnotateRequest(NamedTuple):
    paths: list[str]
    description: str = ""
    """For a single script, the description to use instead of its own."""
    force: bool = False
    ask_description: Callable[[str], str] | None = None
    """Asks the user to describe the script at a path. An empty answer skips it."""
    scan: bool = True
    """Whether to offer to add the paths to `scan_paths`."""


class ScriptChange(NamedTuple):
    path: str
    name: str
    old: bytes
    new: InsertedHeader

    def diff(self, shown_path: str) -> list[str]:
        position, lines = self.new.position, self.new.lines
        span = f"@@ -{position},0 +{position + 1},{len(lines)} @@"
        return [f"--- {shown_path}", f"+++ {shown_path}", span, *(f"+{line}" for line in lines)]

    def record(self) -> dict[str, object]:
        described = {"name": self.name, "description": self.new.description, "path": self.path}
        return described | {"diff": "\n".join(self.diff(self.path))}


class AnnotateResult(NamedTuple):
    annotated: list[ScriptChange]
    skipped: list[Skipped]
    scanned: list[str]
    """The paths that were added to `scan_paths`."""
    unscanned: list[str]
    """The paths that the user declined to add, so their scripts won't be found."""


def annotate_scripts(
    library: Library, request: AnnotateRequest, consent: Consent
) -> AnnotateResult:
    """Add a header to each script at or below the paths. The originals go to the trash."""
    recover_if_needed(consent)
    paths = list(dict.fromkeys(map(expand_path, request.paths)))
    config = library.config()
    found = ScriptFinder(config, paths)
    if request.description and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise UsageError(Message("--description applies to a single script. Give only that file."))
    indexed = library.without_notices().skills()
    names = NameAllocator([*found.names, *(skill.name for skill in indexed)])
    maker = _HeaderBuilder(names, config.max_file_size, request, consent)
    outcomes = [maker.build(path) for path in found.without_header]
    changes = [outcome for outcome in outcomes if isinstance(outcome, ScriptChange)]
    skipped = found.skipped + [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    if changes:
        diffs = [line for change in changes for line in change.diff(relative_to_cwd(change.path))]
        consent.ask(Question(f"Add a header to {pluralize(len(changes), 'script')}?", diffs))

    given_paths = [
        *found.with_header.values(),
        *(found.without_header[change.path] for change in changes),
    ]
    unscanned = _find_unscanned_paths(config, given_paths)
    question = Question(f"Add {', '.join(map(relative_to_cwd, unscanned))} to your scan_paths?")
    scanned = unscanned if unscanned and request.scan and consent.agrees_to(question) else []
    failures = execute(consent, _plan_writes, changes, scanned)
    return AnnotateResult(
        annotated=[change for change in changes if change.path not in failures],
        skipped=[*skipped, *failures.values()],
        scanned=scanned,
        unscanned=[] if scanned else unscanned,
    )


def _plan_writes(plan: Plan, changes: list[ScriptChange], to_scan: list[str]) -> dict[str, Skipped]:
    """Plan the changes. Return the ones that can't be made, by path."""
    failures = {}
    for change in changes:
        try:
            with plan.all_or_nothing():
                if plan.read(change.path, MAX_FILE_SIZE) != change.old:
                    raise SksError(Message("It has changed since it was read."), "busy")
                original = TrashEntry(name=change.name, paths=[os.path.realpath(change.path)])
                original.replaced_by = hashing.hash_content(change.new.data)
                trash.copy_to_trash(plan, original)
                plan.write(change.path, change.new.data)
        except SksError as error:
            failures[change.path] = Skipped(change.path, "failed", str(error))
    if to_scan:
        add_scan_paths(plan, to_scan)
    return failures


def _find_unscanned_paths(config: Config, paths: list[str]) -> list[str]:
    """Return the real paths that are not covered by a scan path, or by each other."""
    covered = {os.path.realpath(root.path) for root in config.roots}
    found = []
    for path in sorted({os.path.realpath(path) for path in set(paths)}):
        if covered.isdisjoint(self_and_ancestors(path)):
            covered.add(path)
            found.append(path)
    return found


class NameAllocator:
    """Chooses unused skill names."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {_normalize_name(name) for name in taken}
        self._numbers: Counter[str] = Counter()

    def allocate(self, path: str) -> str:
        """Use the file's stem, adding its extension, its folder or a number if that is taken."""
        stem, extension = os.path.splitext(os.path.basename(path))
        folder = os.path.basename(os.path.dirname(path))
        plain = _slugify(stem)
        choices = (plain, _slugify(stem + extension), _slugify(f"{folder}-{stem}"))
        name = next(
            (choice for choice in choices if _normalize_name(choice) not in self._taken), plain
        )
        while _normalize_name(name) in self._taken:
            self._numbers[plain] += 1
            name = f"{plain}-{self._numbers[plain] + 1}"
        self._taken.add(_normalize_name(name))
        return name


class _HeaderBuilder(NamedTuple):
    """Builds each script's header, without writing anything."""

    names: NameAllocator
    max_size: int
    request: AnnotateRequest
    consent: Consent

    def build(self, path: str) -> ScriptChange | Skipped:
        try:
            return self._build_or_raise(path)
        except SksError as error:
            return Skipped(path, "refused", str(error))

    def _confirm_risky_header(self, path: str, risk: str) -> bool:
        text = f"{relative_to_cwd(path)}: {risk} Add a header anyway?"
        return self.consent.agrees_to(Question(text, needs_person=True))

    def _build_or_raise(self, path: str) -> ScriptChange | Skipped:
        data = textfile.read_bytes(path, self.max_size)
        text = decode_script(data)
        language = detect_language(path, text)
        if language is None:
            return Skipped(path, "refused", "sks does not know its comment syntax.")
        if not os.access(path, os.W_OK):
            return Skipped(path, "refused", "It is read-only.")
        risk = find_header_risk(path, text)
        if risk and not (self.request.force or self._confirm_risky_header(path, risk)):
            return Skipped(path, "refused", f"{risk} To add a header anyway, pass --force.")
        description = self.request.description or script_description.extract_description(
            text, path, language
        )
        if not description and self.request.ask_description:
            description = self.request.ask_description(path)
        if not description.strip():
            return Skipped(path, "no_description", "It has no description.")
        name = self.names.allocate(path)
        insertion = HeaderInserter(path, data, language, below_comment=bool(risk))
        new = insertion.insert_best_effort(name, to_single_line(" ".join(description.split())))
        if len(new.data) > self.max_size:
            return Skipped(path, "refused", "With a header it would be over max_file_size.")
        return ScriptChange(path, name, data, new)


def _slugify(text: str) -> str:
    return re.sub(r"\W+", "-", fold_case(text))[:_MAX_SLUG_LENGTH].strip("-_") or "script"


def _normalize_name(name: str) -> str:
    """Names are equal if they would give the same tool name."""
    return fold_case(name).replace("_", "-")
