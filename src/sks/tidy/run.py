"""Plans a run of `sks tidy`. All that it replaces goes into one trash entry."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sks import agents
from sks.base import app_paths
from sks.base.errors import as_sks_error
from sks.base.message import Message
from sks.base.paths import is_inside, make_realpath_cache, resolve_symlink_target
from sks.base.platforms import read_symlink
from sks.base.text import pluralize
from sks.base.walk import walk_files
from sks.changes import trash
from sks.changes.consent import Question
from sks.changes.plan import Plan
from sks.install.skill_files import is_env_file
from sks.install.state import linked_skills
from sks.install.state.agent_symlinks import warn_if_listed_despite_flag
from sks.install.state.store import Store
from sks.library import Library
from sks.skills.problem import Problem
from sks.tidy import gather
from sks.tidy.conflicts import Choice, Conflict
from sks.tidy.survey import Copy, Survey
from sks.tidy.undo import KIND, TidyRun


@dataclass
class TidyResult:
    linked: dict[str, str] = field(default_factory=dict)
    """The paths that become symlinks, each with its target."""
    moved: dict[str, str] = field(default_factory=dict)
    replaced: list[str] = field(default_factory=list)
    """The copies in sks's folder whose place a moved one takes."""
    removed: list[str] = field(default_factory=list)
    """The broken symlinks."""
    recorded: int = 0
    """The number of symlinks added to the lock file."""
    differing: list[Conflict] = field(default_factory=list)
    left: dict[str, Message] = field(default_factory=dict)
    """The copies that stay as they are, each with the reason."""
    broken_headers: list[Problem] = field(default_factory=list)
    trash_id: str | None = None

    def describe_changes(self) -> Iterator[str]:
        short = app_paths.abbreviate_home
        for path in self.replaced:
            yield f"Move {short(path)} to the trash"
        for origin, target in self.moved.items():
            yield f"Move {short(origin)} to {short(target)}, and leave a symlink"
        for path, target in self.linked.items():
            if path not in self.moved:
                yield f"Replace {short(path)} with a symlink to {short(target)}"
        for link in self.removed:
            yield f"Remove the broken symlink {short(link)}"
        if self.recorded:
            yield f"Record {pluralize(self.recorded, 'symlink')} in {short(Store().lock_path)}"


def plan_tidy(
    plan: Plan, library: Library, choices: Sequence[Choice] = (), should_gather: bool = False
) -> TidyResult:
    survey = Survey(library)
    result = TidyResult(
        removed=survey.find_broken_symlinks(), broken_headers=_find_broken_headers(survey)
    )
    chosen = {choice.conflict.name: choice for choice in choices}
    kept = [_merge_copies(survey, name, chosen.get(name), result) for name in sorted(survey.copies)]
    moves = _choose_moves(survey, [copy for copy in kept if copy], result, should_gather)
    _redirect_symlinks(survey, result, should_gather)
    _add_steps(plan, survey, result, moves, should_gather)
    if changes := list(result.describe_changes()):
        question = Question(
            f"Make {pluralize(len(changes), 'change')}?", changes, list(_warn_about_secrets(moves))
        )
        plan.require_consent(question)
    return result


def _merge_copies(
    survey: Survey, name: str, choice: Choice | None, result: TidyResult
) -> Copy | None:
    """Link what can be linked. Return the copy that is kept, or None if the copies still differ."""
    first, *others = survey.copies[name]
    try:
        versions = survey.group_identical(name) if others else [[first]]
    except OSError as error:
        result.left[first.folder] = as_sks_error(error).message
        return None
    conflict = Conflict(name, versions)
    if choice and choice.conflict.fingerprint == conflict.fingerprint:
        preferred = versions[choice.version]
        versions = [
            preferred + [copy for same in versions if same is not preferred for copy in same]
        ]
    elif len(versions) > 1:
        result.differing.append(conflict)
    for kept, *copies in versions:
        for copy in copies:
            if reason := survey.explain_why_not_replaceable(copy, kept):
                result.left[copy.folder] = reason
            else:
                result.linked[copy.folder] = kept.folder
                if kept.skill.disabled_by_header and not copy.skill.disabled_by_header:
                    warn_if_listed_despite_flag(survey.library, name, copy.folder)
    return versions[0][0] if len(versions) == 1 else None


def _choose_moves(
    survey: Survey, kept: list[Copy], result: TidyResult, should_gather: bool
) -> dict[Copy, str]:
    """A copy in the store never becomes a symlink out of it: the kept one takes its place."""
    in_store = {
        copy.folder for copies in survey.copies.values() for copy in copies if copy.is_in_store
    }
    leaving = {
        path: target
        for path, target in result.linked.items()
        if path in in_store and target not in in_store
    }
    places = {target: path for path, target in leaving.items()}
    replacing = {copy: places[copy.folder] for copy in kept if copy.folder in places}
    moves, left = gather.choose_moves(survey, kept if should_gather else list(replacing), replacing)
    result.moved = {copy.folder: target for copy, target in moves.items()}
    result.left |= left
    for path, target in leaving.items():
        if result.moved.get(target) == path:
            result.replaced.append(path)
        elif target in result.moved:
            continue
        else:
            result.left[path] = Message("the other copy can't take its place")
        del result.linked[path]
    return moves


def _redirect_symlinks(survey: Survey, result: TidyResult, make_relative: bool) -> None:
    """Point everything straight at the folder that remains, so that no chain of symlinks forms."""
    result.linked = {path: result.moved.get(kept, kept) for path, kept in result.linked.items()}
    result.linked |= result.moved
    real_path = make_realpath_cache()
    new_targets = {real_path(path): target for path, target in result.linked.items()}
    for link in survey.symlinks:
        text = read_symlink(link)
        if target := new_targets.get(real_path(link)):
            result.linked[link] = target
        elif (
            make_relative
            and os.path.isabs(text)
            and Store().format_symlink_target(link, text) != text
        ):
            result.linked[link] = text


def _add_steps(
    plan: Plan, survey: Survey, result: TidyResult, moves: dict[Copy, str], record_all: bool
) -> None:
    store = Store()
    imported = {
        copy.installed.name: copy.installed.entry.stands_in for copy in moves if copy.installed
    }
    run = TidyRun(name=KIND, kind=KIND, paths=[*result.linked, *result.replaced, *result.removed])
    run.symlinks, run.moved, run.imported = result.linked, result.moved, imported
    wanted = _choose_symlinks_to_record(survey, result, record_all)
    records = linked_skills.load_for_skills(map(os.path.basename, [*wanted, *run.paths]))
    known = linked_skills.list_symlinks(records)
    new = {link: target for link, target in wanted.items() if known.get(link) != target}
    gone = [link for link in result.removed if not os.path.lexists(known.get(link, ""))]
    run.recorded = linked_skills.make_records(new)
    run.unrecorded = linked_skills.RecordIndex(records).select_symlinks([*new, *gone])
    result.recorded = len(new)

    if run.paths:
        result.trash_id = trash.move_to_trash(plan, run, skip=result.moved)
    for origin, target in result.moved.items():
        plan.move(origin, target)
    for path, target in result.linked.items():
        store.add_symlink(plan, path, target)
    if imported:
        gather.relocate_imported(plan, dict.fromkeys(imported))
    linked_skills.update(plan, add=[run.recorded], drop=[run.unrecorded])


def _choose_symlinks_to_record(
    survey: Survey, result: TidyResult, record_all: bool
) -> dict[str, str]:
    """Another machine needs the symlinks into sks's folder. Those inside it are shared as files."""
    store = Store().folder
    existing = {link: _get_logical_target(link) for link in survey.symlinks} if record_all else {}
    return {
        link: target
        for link, target in (existing | result.linked).items()
        if (record_all or is_inside(target, store)) and not is_inside(link, store)
        if not _is_in_agents_of_lock_entry(link, target)
    }


def _get_logical_target(link: str) -> str:
    """Name sks's folder by its usual path, even if that is a symlink into a repository."""
    target, store = resolve_symlink_target(link), Store().folder
    real_store = os.path.realpath(store)
    return store + target.removeprefix(real_store) if is_inside(target, real_store) else target


def _is_in_agents_of_lock_entry(link: str, target: str) -> bool:
    entry = Store().find_entry(os.path.basename(target))
    names = entry.agents if entry and os.path.dirname(target) == Store().folder else []
    return any(Store().symlink_path(agents.get_by_name(name), target) == link for name in names)


def _find_broken_headers(survey: Survey) -> list[Problem]:
    return [
        problem
        for problem in survey.library.problems()
        if any(is_inside(problem.path, root) for root in survey.roots)
    ]


def _warn_about_secrets(moves: Mapping[Copy, str]) -> Iterator[str]:
    for copy, target in moves.items():
        for path in filter(is_env_file, walk_files(copy.folder)):
            moved = app_paths.abbreviate_home(target + path.removeprefix(copy.folder))
            yield f"{moved} may hold secrets. Have git ignore it before you commit that folder."
